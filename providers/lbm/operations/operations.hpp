#pragma once

#include <quern/lbm/scheme.hpp>
#include <quern/operation.hpp>

namespace quern::lbm {

Operation block_operation();
std::vector<Case> block_cases(DType dtype);

/// What `Scheme::of` reads.
Attributes attributes_of(const Scheme& scheme);

} // namespace quern::lbm
