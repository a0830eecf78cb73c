#pragma once

#include <quern/provider.hpp>

namespace quern::dense {

std::unique_ptr<Plan> reference_matmul(const Request& request);
std::unique_ptr<Plan> reference_axpy(const Request& request);

} // namespace quern::dense
