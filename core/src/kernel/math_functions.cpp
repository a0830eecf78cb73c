#include "kernel/math_functions.hpp"

#include <array>
#include <cmath>

namespace quern::kernel::ir {

const MathFunction* find_math_function(std::string_view name) {
    constexpr auto entry = [](std::string_view called, std::size_t arity, auto function) {
        return MathFunction{called, arity, function, function};
    };
#define UNARY(f) entry(#f, 1, [](auto x, auto, auto) { return std::f(x); })
#define BINARY(f) entry(#f, 2, [](auto x, auto y, auto) { return std::f(x, y); })
    static constexpr std::array functions{
        UNARY(sqrt), UNARY(cbrt), UNARY(exp), UNARY(exp2), UNARY(expm1), UNARY(log), UNARY(log2),
        UNARY(log10), UNARY(log1p), UNARY(logb), UNARY(sin), UNARY(cos), UNARY(tan), UNARY(asin),
        UNARY(acos), UNARY(atan), UNARY(sinh), UNARY(cosh), UNARY(tanh), UNARY(asinh), UNARY(acosh),
        UNARY(atanh), UNARY(erf), UNARY(erfc), UNARY(tgamma), UNARY(floor), UNARY(ceil),
        UNARY(trunc), UNARY(round), UNARY(rint), UNARY(fabs), BINARY(pow), BINARY(atan2),
        BINARY(hypot), BINARY(fmod), BINARY(remainder), BINARY(copysign), BINARY(nextafter),
        BINARY(fdim), BINARY(fmin), BINARY(fmax),
        entry("rsqrt", 1, [](auto x, auto, auto) { return 1 / std::sqrt(x); }),
        entry("fma", 3, [](auto x, auto y, auto z) { return std::fma(x, y, z); }),
        // Plain lgamma writes a global.
        entry("lgamma", 1, [](auto x, auto, auto) {
            int sign = 0;
            return static_cast<decltype(x)>(lgamma_r(x, &sign));
        })};
#undef UNARY
#undef BINARY
    for (const auto& function : functions)
        if (function.name == name) return &function;
    return nullptr;
}

} // namespace quern::kernel::ir
