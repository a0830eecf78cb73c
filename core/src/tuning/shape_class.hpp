// Jobs that are alike enough to share what was measured for one of them.
#pragma once

#include <quern/operation.hpp>

namespace quern::detail {

/// The nearest power of two, with the same sign. 0 stays.
Index size_class(Index size);

/// The type, each extent's size class and the order in memory: "f32 512x64 columns".
std::string shape_class(DType dtype, std::span<const Index> shape, std::span<const Index> strides);

/// That of each array that the operation requires, and the attributes that are not real numbers.
std::string shape_class(const Operation& operation, const Request& request);

} // namespace quern::detail
