#pragma once

#include <quern/formats/bodies.hpp>

namespace quern::command {

/// One body at one time.
struct Sighting {
    double time;
    Index id;
    nbody::Body body;
};

inline constexpr double orbit_plot_bottom = 610;

/// The sightings of one time stand together.
std::string drawn_orbits(std::span<const Sighting> sightings, const formats::BodiesFile& file);

} // namespace quern::command
