#pragma once

#include <quern/nbody/bodies.hpp>

#include <cmath>

namespace quern::testing {

/// The distance between two points, or from the origin.
inline double gap(const nbody::Vector& a, const nbody::Vector& b = {}) {
    return std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
}

} // namespace quern::testing
