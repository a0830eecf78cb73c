#pragma once

#include <quern/operation.hpp>

namespace quern::nbody {

/// The trees' own cases, and then the direct sums'.
std::vector<Case> tree_cases(DType dtype, std::vector<Case> direct_cases);

/// Holds accelerations or potentials against the direct sum, for a sample if the bodies are many.
void verify_tree(const Request& request, const Call& call);

} // namespace quern::nbody
