#pragma once

#include <quern/provider.hpp>

namespace quern::lbm {

/// Of lbm.block.
std::unique_ptr<Plan> reference_block(const Request& request);

} // namespace quern::lbm
