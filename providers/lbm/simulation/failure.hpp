#pragma once

#include "lbm/simulation/scene.hpp"

namespace quern::lbm::simulation {

/// When and where the flow went unstable, what is near, and what to change.
std::string describe_failure(const Scene& scene, Index step, const Cell& cell);

} // namespace quern::lbm::simulation
