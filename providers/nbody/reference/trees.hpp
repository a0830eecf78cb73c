#pragma once

#include "nbody/vectors.hpp"

#include <quern/provider.hpp>

namespace quern::nbody {

/// Of nbody.tree_accelerations or nbody.tree_potentials.
std::unique_ptr<Plan> reference_tree(const Request& request);

struct PointMass {
    Vector position{};
    double mass = 0;

    bool is_finite() const { return std::isfinite(mass) && nbody::is_finite(position); }
};

/// The bodies of a call whose inputs are positions and masses.
std::vector<PointMass> point_masses(const Call& call);

} // namespace quern::nbody
