// Whole fields in a saved state, a slab at a time. Their shape is cells x components.
#pragma once

#include "lbm/simulation/scene.hpp"

namespace quern::lbm::simulation {

/// `guard` throws if the scene or the field is gone. `read` gives a region's values in the
/// simulation's type.
StreamedTensor streamed_field(const Scene& scene, Index components, std::function<void()> guard,
                              std::function<Tensor(const Region&)> read);

/// Hands each slab of an item to `write`, as z x y x x x components, on the simulation's device and
/// in its type.
void restore_field(const Scene& scene, const SavedState& state, const std::string& name,
                   Index components, const std::function<void(const Region&, const Tensor&)>& write,
                   const Control& control);

} // namespace quern::lbm::simulation
