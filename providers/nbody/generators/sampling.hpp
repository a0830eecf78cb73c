#pragma once

#include <cmath>
#include <numbers>
#include <random>

namespace quern::nbody {

/// In [0, 1). The standard's distributions differ between libraries; its engines do not.
inline double uniform(std::mt19937_64& engine) {
    return static_cast<double>(engine() >> 11U) * 0x1p-53;
}

inline void point_on_sphere(double radius, std::mt19937_64& engine, double* out) {
    const double z = 2 * uniform(engine) - 1;
    const double angle = 2 * std::numbers::pi * uniform(engine);
    out[0] = radius * std::sqrt(1 - z * z) * std::cos(angle);
    out[1] = radius * std::sqrt(1 - z * z) * std::sin(angle);
    out[2] = radius * z;
}

/// Of mean 0 and variance 1, by Box and Muller's method.
inline double gaussian(std::mt19937_64& engine) {
    const double radius = std::sqrt(-2 * std::log(1 - uniform(engine)));
    return radius * std::cos(2 * std::numbers::pi * uniform(engine));
}

} // namespace quern::nbody
