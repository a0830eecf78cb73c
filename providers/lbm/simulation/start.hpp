#pragma once

#include "lbm/simulation/scene.hpp"

namespace quern::lbm::simulation {

/// Gives a block at rest the populations whose fields are those of the flow's start. They carry the
/// stress of the velocity's gradient too (Skordos 1993, Phys. Rev. E 48, 4823).
void load_start(const Scene& scene, Block& block, const Control& control);

} // namespace quern::lbm::simulation
