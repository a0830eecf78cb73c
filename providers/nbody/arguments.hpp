#pragma once

#include <quern/nbody/gravity.hpp>

namespace quern::nbody {

Attributes attributes_of(const Gravity& gravity);
Attributes attributes_of(const Gravity& gravity, double opening_angle);
/// The operations' contracts check the positions and masses.
void check_velocities(const Bodies& bodies);
void check_shapes(const Bodies& bodies);

} // namespace quern::nbody
