#pragma once

#include "nbody/tracks.hpp"

#include <quern/formats/bodies.hpp>

namespace quern::command {

inline constexpr double orbit_plot_bottom = 610;

/// There is at least one sighting.
std::string drawn_orbits(std::span<const Sighting> sightings, const formats::BodiesFile& file);

} // namespace quern::command
