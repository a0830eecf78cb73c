// Where one body goes, as seen from another, between two moments. Places along the way are
// fractions from 0 to 1.
#pragma once

#include "nbody/simulation/rows.hpp"

namespace quern::nbody::simulation {

struct Nearest {
    double fraction = 0;
    double distance = 0;
};

inline Nearest nearest_on_chord(const Vector& start, const Vector& end) {
    const Vector way = end - start;
    const double square = squared(way);
    const double fraction = square > 0 ? std::clamp(-dot(start, way) / square, 0.0, 1.0) : 0;
    return {fraction, length(start + fraction * way)};
}

/// The cubic that has the positions and velocities at both ends.
struct Path {
    Vector start;
    Vector end;
    /// The velocities times the time that the way takes.
    Vector start_rate;
    Vector end_rate;

    Vector at(double fraction) const;
    /// No likely way with these ends, however sharp its turn, strays further from the chord.
    double leeway() const;
    Nearest nearest() const;
    /// Where it passes this distance from the origin, which it does between 0 and `beyond`.
    double crossing(double distance, double beyond) const;
};

/// A pair's way through a sphere about one of them.
struct Approach {
    Nearest nearest;
    Nearest entry;
    bool goes_on = false;
};

/// How two bodies attract each other.
struct Attraction {
    /// G times both masses, times the square of the time that the way takes.
    double strength = 0;
    /// Whether they hold nearly all the mass.
    bool is_alone = false;
    double softening = 0;
};

/// Empty if the path stays further off than `reach`. Where the pair's own gravity bends it too
/// sharply for a cubic, it is taken to be their Kepler orbit.
std::optional<Approach> approach(const Path& path, double reach, const Attraction& attraction);

} // namespace quern::nbody::simulation
