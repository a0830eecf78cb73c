#pragma once

#include <quern/operation.hpp>

namespace quern::nbody {

std::vector<Operation> all_operations();

Operation accelerations_operation();
Operation close_pairs_operation();
Operation field_operation();
Operation jerks_operation();
Operation potentials_operation();
Operation tree_accelerations_operation();
Operation tree_potentials_operation();

} // namespace quern::nbody
