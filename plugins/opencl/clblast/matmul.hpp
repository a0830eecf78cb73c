#pragma once

#include <quern/provider.hpp>

namespace quern::opencl {

Support supports_matmul(const Request& request);
std::unique_ptr<Plan> plan_matmul(const Request& request);

} // namespace quern::opencl
