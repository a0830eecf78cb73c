#include "nbody/operations/operations.hpp"

namespace quern::nbody {

std::vector<Operation> all_operations() {
    std::vector<Operation> all;
    all.push_back(accelerations_operation());
    all.push_back(close_pairs_operation());
    all.push_back(field_operation());
    all.push_back(jerks_operation());
    all.push_back(potentials_operation());
    all.push_back(tree_accelerations_operation());
    all.push_back(tree_potentials_operation());
    return all;
}

} // namespace quern::nbody
