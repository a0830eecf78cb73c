// For tests of orbits.
#pragma once

#include "providers/nbody/gap.hpp"

#include <quern/nbody/elements.hpp>

#include <catch2/catch.hpp>
#include <numbers>
#include <random>

namespace quern::testing::orbits {

using nbody::Body;
using nbody::Elements;
using System = std::vector<Body>;

inline constexpr double pi = std::numbers::pi;

/// The larger of two, or NaN.
inline double worse(double a, double b) { return a > b || std::isnan(a) ? a : b; }

/// Of the position and of the velocity, relative to those of the second.
inline double mismatch(const Body& a, const Body& b) {
    return worse(gap(a.position, b.position) / gap(b.position),
                 gap(a.velocity, b.velocity) / gap(b.velocity));
}

inline double furthest_apart(const System& a, const System& b) {
    double worst = 0;
    for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i)
        worst = worse(worst, gap(a[i].position, b[i].position));
    return worst;
}

class Dice {
public:
    double operator()(double low, double high) {
        return low + (high - low) * static_cast<double>(engine_() >> 11U) * 0x1p-53;
    }

    /// In any orientation, at a mean anomaly within ±π.
    Elements orbit(double pericentre, double eccentricity) {
        auto& roll = *this;
        return {0,
                eccentricity,
                roll(0, pi),
                roll(0, 2 * pi),
                roll(0, 2 * pi),
                roll(-pi, pi),
                nbody::Anomaly::mean,
                pericentre};
    }

private:
    std::mt19937_64 engine_{9};
};

} // namespace quern::testing::orbits
