#include "nbody/tracks.hpp"

#include <quern/nbody/elements.hpp>

#include <numbers>

namespace quern::command {

Tracks tracks_about(std::span<const Sighting> sightings,
                    const std::function<bool(Index)>& is_chosen) {
    Tracks tracks;
    const auto add_to = [](nbody::Body& sum, const nbody::Body& body, double factor) {
        for (std::size_t axis = 0; axis < 3; ++axis) {
            sum.position[axis] += factor * body.position[axis];
            sum.velocity[axis] += factor * body.velocity[axis];
        }
    };
    for (auto first = sightings.begin(); first != sightings.end();) {
        const auto end = std::find_if(first + 1, sightings.end(), [&](const Sighting& next) {
            return next.time != first->time;
        });
        nbody::Body moment;
        for (const auto& [time, id, body] : std::span(first, end)) {
            if (!is_chosen(id)) continue;
            moment.mass += body.mass;
            add_to(moment, body, body.mass);
        }
        for (; first != end; ++first)
            add_to(tracks[first->id].emplace_back(*first).body, moment,
                   moment.mass > 0 ? -1 / moment.mass : 0);
    }
    return tracks;
}

double distance_of(const Sighting& sighting) {
    const auto& x = sighting.body.position;
    return std::hypot(x[0], x[1], x[2]);
}

double first_extent(const Tracks& tracks) {
    double extent = 0;
    for (const auto& [id, track] : tracks) extent = std::max(extent, distance_of(track.front()));
    return extent;
}

bool is_leaving(const Track& track, double extent) {
    const double last = distance_of(track.back());
    return last > 3 * extent && last > 0.95 * distance_of(std::ranges::max(track, {}, distance_of));
}

std::set<Index> light_leavers(std::span<const Sighting> sightings) {
    const auto heaviest =
        std::ranges::max(sightings, {}, [](const Sighting& each) { return each.body.mass; });
    const auto tracks = tracks_about(sightings, [&](Index id) { return id == heaviest.id; });
    const double extent = first_extent(tracks);
    std::set<Index> leavers;
    for (const auto& [id, track] : tracks)
        if (const double mass = track.back().body.mass;
            mass > 0 && mass < 0.1 * heaviest.body.mass && is_leaving(track, extent))
            leavers.insert(id);
    return leavers;
}

std::optional<Sighting> sighting_between(const Track& track, std::size_t i, const Track& primary,
                                         double G) {
    if (i + 1 >= std::min(track.size(), primary.size()) || track[i].time != primary[i].time)
        return {};
    const auto& [time, id, body] = track[i];
    const auto& centre = primary[i].body;
    try {
        auto orbit = nbody::elements_of(body, centre, G);
        const auto next = nbody::elements_of(track[i + 1].body, primary[i + 1].body, G);
        if (!(orbit.eccentricity < 1 && std::abs(next.eccentricity - orbit.eccentricity) < 0.02 &&
              std::abs(next.semi_major_axis / orbit.semi_major_axis - 1) < 0.02))
            return {};
        const double wait =
            (track[i + 1].time - time) * std::fmod(static_cast<double>(i) * std::numbers::phi, 1);
        orbit.anomaly +=
            2 * std::numbers::pi * wait / nbody::period(orbit, body.mass + centre.mass, G);
        return Sighting{time + wait, id, nbody::body_from(orbit, body.mass, centre, G)};
    } catch (const InvalidArgument&) {
        // It has no orbit, as when it falls straight in.
        return {};
    }
}

} // namespace quern::command
