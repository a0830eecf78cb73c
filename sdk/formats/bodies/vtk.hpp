#pragma once

#include <quern/formats/bodies.hpp>

namespace quern::formats {

/// Points with their id, mass, velocity and radius, as .vtp, .vtu or legacy .vtk.
void write_vtk_bodies(const std::filesystem::path& path, double time, const BodiesFile& file,
                      const Control& control);

} // namespace quern::formats
