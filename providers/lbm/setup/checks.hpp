#pragma once

#include <quern/lbm/flow.hpp>

namespace quern::lbm {

/// Throws InvalidArgument. It takes no memory for cells, and leaves the bodies' forms to Voxels.
void require_sense(const Flow& flow);

} // namespace quern::lbm
