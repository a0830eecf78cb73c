#pragma once

#include "dense/kernels/tiling.hpp"
#include "portable/dense/kernel_shelf.hpp"

#include <quern/provider.hpp>

namespace quern::portable {

/// Any tiling for the data type gives right results for any shape. The output is not empty.
std::unique_ptr<Plan> plan_matmul(const Request& request, const dense::kernels::Tiling& tiling,
                                  KernelShelf& shelf);
std::unique_ptr<Plan> plan_axpy(const Request& request, KernelShelf& shelf);

} // namespace quern::portable
