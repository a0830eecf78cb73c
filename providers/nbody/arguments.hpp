#pragma once

#include <quern/nbody/gravity.hpp>

#include <cmath>

namespace quern::nbody {

Attributes attributes_of(const Gravity& gravity);
Attributes attributes_of(const Gravity& gravity, double opening_angle);
/// The operations' contracts check the positions and masses.
void check_velocities(const Bodies& bodies);
void check_shapes(const Bodies& bodies);

inline bool is_a_size(double value) { return std::isfinite(value) && value >= 0; }

inline void require_size(double value, std::string_view name) {
    if (!is_a_size(value))
        throw InvalidArgument("{} must be finite and at least 0, not {}", name, value);
}

inline void require_finite(double value, std::string_view name) {
    if (!std::isfinite(value)) throw InvalidArgument("{} must be finite, not {}", name, value);
}

} // namespace quern::nbody
