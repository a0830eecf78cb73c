#pragma once

#include <quern/operation.hpp>

namespace quern::dense {

Operation matmul_operation();
Operation axpy_operation();

} // namespace quern::dense
