#pragma once

#include "lbm/simulation/averages.hpp"

namespace quern::lbm::simulation {

/// As `Simulation::field` gives it. `averages` is needed only for the fields that come from them.
Tensor field_of(const Scene& scene, Block& block, const Averages* averages, Field field,
                const Region& region);

} // namespace quern::lbm::simulation
