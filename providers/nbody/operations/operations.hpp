#pragma once

#include <quern/operation.hpp>

namespace quern::nbody {

std::vector<Operation> all_operations();

Operation accelerations_operation();
Operation potentials_operation();

} // namespace quern::nbody
