#pragma once

#include <quern/operation.hpp>

namespace quern::nbody {

Operation accelerations_operation();
Operation potentials_operation();

} // namespace quern::nbody
