#pragma once

#include "portable/dense/kernel_shelf.hpp"

#include <quern/provider.hpp>

namespace quern::portable::tree {

/// Bodies and cells are numbered in 32 bits.
inline constexpr Index most_bodies = Index{1} << 29;

/// The first is the default.
std::vector<std::string> variant_names(const Request& request);

/// For nbody.tree_accelerations and nbody.tree_potentials.
std::unique_ptr<Plan> plan_tree(const Request& request, KernelShelf& shelf);

} // namespace quern::portable::tree
