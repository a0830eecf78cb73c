// The C functions that take a floating-point number apart and put it together.
#pragma once

#include <quern/kernel/maths.hpp>

namespace quern::kernel {

/// x·2ⁿ, rounded once. `n` holds 32-bit integers.
template <TracedValue X, KernelValue N> auto ldexp(const X& x, const N& n) {
    using T = detail::ElementOf<X>;
    static_assert(std::is_floating_point_v<T>, "ldexp is for float and double");
    using Limits = std::numeric_limits<T>;
    using Bits = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
    constexpr int bias = Limits::max_exponent - 1;
    const auto power_of_two = [&](const auto& exponent) {
        return kernel::bit_cast<T>(cast<Bits>(exponent + bias) << (Limits::digits - 1));
    };

    // Three factors reach from either end of the range to the other. A step down stops `digits`
    // short, so that a product which has lost bits can only end as 0.
    constexpr int step_down = 1 - bias + Limits::digits;
    const auto step = [&](const auto& rest) {
        return select(rest > bias, bias, select(rest < 1 - bias, step_down, 0));
    };
    const auto exponent = Traced<int, detail::has_line<N>>(n);
    const auto first = step(exponent);
    const auto second = step(exponent - first);
    const auto third = kernel::clamp(exponent - first - second, 1 - bias, bias);
    return x * power_of_two(first) * power_of_two(second) * power_of_two(third);
}

/// A fraction from ½ up to 1 in size, and an exponent. 0, infinity and NaN come back with 0.
template <TracedValue X> auto frexp(const X& x) {
    const auto exponent = select(isfinite(x) && x != 0, cast<int>(logb(x)) + 1, 0);
    return std::pair(kernel::ldexp(x, -exponent), exponent);
}

/// The fraction and the whole part, both with the sign of x.
template <TracedValue X> auto modf(const X& x) {
    const auto whole = trunc(x);
    return std::pair(copysign(select(isinf(x), 0, x - whole), x), whole);
}

} // namespace quern::kernel
