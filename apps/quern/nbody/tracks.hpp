// The paths of few bodies, from the times at which they were seen.
#pragma once

#include <quern/nbody/bodies.hpp>

#include <map>
#include <set>

namespace quern::command {

/// One body at one time. In a list, those of one time stand together.
struct Sighting {
    double time;
    Index id;
    nbody::Body body;
};

using Track = std::vector<Sighting>;
using Tracks = std::map<Index, Track>;

/// About the centre of mass of the chosen bodies.
Tracks tracks_about(std::span<const Sighting> sightings,
                    const std::function<bool(Index)>& is_chosen);

double distance_of(const Sighting& sighting);
/// The greatest distance at the start.
double first_extent(const Tracks& tracks);
/// Whether it ends far out, and at about its furthest.
bool is_leaving(const Track& track, double extent);
/// The light bodies that leave. They would draw the centre of mass away from all the others.
std::set<Index> light_leavers(std::span<const Sighting> sightings);

/// The body at an irregular time between the sighting `i` and the next, if both lie on one Kepler
/// ellipse about the primary. Seen twice in each period, a planet would else show as two points.
std::optional<Sighting> sighting_between(const Track& track, std::size_t i, const Track& primary,
                                         double G);

} // namespace quern::command
