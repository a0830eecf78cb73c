#pragma once

#include <string_view>

namespace quern::kernel::ir {

/// A function that MATH may name. C, CUDA and OpenCL all know it by that name, but for C's `rsqrt`.
struct MathFunction {
    std::string_view name;
    std::size_t arity;
    /// Arguments past the arity are ignored.
    float (*for_float)(float, float, float);
    double (*for_double)(double, double, double);
};

/// Null if there is none of that name.
const MathFunction* find_math_function(std::string_view name);

} // namespace quern::kernel::ir
