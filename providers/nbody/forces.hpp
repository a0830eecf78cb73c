#pragma once

#include <quern/nbody.hpp>

namespace quern::nbody {

Attributes attributes_of(const Gravity& gravity);
/// The operations' contracts check the positions and masses.
void check_velocities(const Bodies& bodies);

} // namespace quern::nbody
