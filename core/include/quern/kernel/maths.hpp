// The C maths library, bit counts and complex functions on traced values.
#pragma once

#include <quern/kernel/operators.hpp>

namespace quern::kernel {

template <class T>
concept ComplexValue = TracedValue<T> && is_complex_v<typename T::TracedElement>;

namespace detail {

template <class T, class... Values> auto math(const char* name, const Values&... values) {
    static_assert(std::is_floating_point_v<Real<T>>,
                  "this function is for float and double: use cast<T>(x)");
    static_assert(!is_complex_v<T>, "this function is not for complex numbers; exp and log are");
    return traced<T, has_line<Values...>>(
        lanewise(QUERN_OP_MATH, dtype_of<T>, {parts_as<T>(values)[0]...}, name));
}

} // namespace detail

#define QUERN_KERNEL_UNARY(name)                                                                   \
    template <TracedValue X> auto name(const X& x) {                                               \
        return detail::math<detail::ElementOf<X>>(#name, x);                                       \
    }
#define QUERN_KERNEL_BINARY(name)                                                                  \
    template <class A, class B>                                                                    \
        requires Operands<A, B>                                                                    \
    auto name(const A& a, const B& b) {                                                            \
        return detail::math<detail::Common<A, B>>(#name, a, b);                                    \
    }
// clang-format off
QUERN_KERNEL_UNARY(sqrt) QUERN_KERNEL_UNARY(rsqrt) QUERN_KERNEL_UNARY(cbrt)
QUERN_KERNEL_UNARY(exp) QUERN_KERNEL_UNARY(exp2) QUERN_KERNEL_UNARY(expm1)
QUERN_KERNEL_UNARY(log) QUERN_KERNEL_UNARY(log2) QUERN_KERNEL_UNARY(log10)
QUERN_KERNEL_UNARY(log1p) QUERN_KERNEL_UNARY(logb) QUERN_KERNEL_UNARY(sin)
QUERN_KERNEL_UNARY(cos) QUERN_KERNEL_UNARY(tan) QUERN_KERNEL_UNARY(asin)
QUERN_KERNEL_UNARY(acos) QUERN_KERNEL_UNARY(atan) QUERN_KERNEL_UNARY(sinh)
QUERN_KERNEL_UNARY(cosh) QUERN_KERNEL_UNARY(tanh) QUERN_KERNEL_UNARY(asinh)
QUERN_KERNEL_UNARY(acosh) QUERN_KERNEL_UNARY(atanh) QUERN_KERNEL_UNARY(erf)
QUERN_KERNEL_UNARY(erfc) QUERN_KERNEL_UNARY(tgamma) QUERN_KERNEL_UNARY(lgamma)
QUERN_KERNEL_UNARY(floor) QUERN_KERNEL_UNARY(ceil) QUERN_KERNEL_UNARY(trunc)
QUERN_KERNEL_UNARY(round) QUERN_KERNEL_UNARY(rint) QUERN_KERNEL_UNARY(fabs)
QUERN_KERNEL_BINARY(pow) QUERN_KERNEL_BINARY(atan2) QUERN_KERNEL_BINARY(hypot)
QUERN_KERNEL_BINARY(fmod) QUERN_KERNEL_BINARY(remainder) QUERN_KERNEL_BINARY(copysign)
QUERN_KERNEL_BINARY(nextafter) QUERN_KERNEL_BINARY(fdim) QUERN_KERNEL_BINARY(fmin)
QUERN_KERNEL_BINARY(fmax)
#undef QUERN_KERNEL_UNARY
#undef QUERN_KERNEL_BINARY

template <TracedValue X> auto isnan(const X& x) { return x != x; } // NOLINT(misc-redundant-expression)
// clang-format on
template <TracedValue X> auto isinf(const X& x) {
    return fabs(x) == std::numeric_limits<double>::infinity();
}
template <TracedValue X> auto isfinite(const X& x) {
    return fabs(x) < std::numeric_limits<double>::infinity();
}
template <TracedValue X> auto signbit(const X& x) { return copysign(1, x) < 0; }

template <class T, bool IsLine> auto real(const Traced<T, IsLine>& z) {
    return detail::traced<detail::Real<T>, IsLine>(z.parts()[0]);
}
template <ComplexValue Z> auto imag(const Z& z) {
    return detail::traced<detail::Real<detail::ElementOf<Z>>, Z::is_line>(z.parts()[1]);
}
template <class A, class B>
    requires Operands<A, B>
auto make_complex(const A& re, const B& im) {
    using namespace detail;
    const std::array parts{parts_as<Common<A, B>>(re)[0], parts_as<Common<A, B>>(im)[0]};
    const int lanes = std::max(type_of(parts[0]).lanes, type_of(parts[1]).lanes);
    return Traced<std::complex<Common<A, B>>, has_line<A, B>>(
        each_part(parts, [&](Node part) { return widen(part, lanes); }));
}
/// A real value is its own conjugate.
template <TracedValue Z> detail::TracedOf<Z> conj(const Z& z) {
    if constexpr (ComplexValue<Z>)
        return make_complex(real(z), -imag(z));
    else
        return z;
}

/// a·b + c. For float and double it is rounded once.
template <class A, class B, KernelValue C>
    requires Operands<A, B>
auto fma(const A& a, const B& b, const C& c) {
    using T = detail::Common<A, B>;
    if constexpr (std::is_floating_point_v<T>)
        return detail::math<T>("fma", a, b, c);
    else if constexpr (ComplexValue<A> && ComplexValue<B> && ComplexValue<C>)
        return make_complex(fma(real(a), real(b), fma(-imag(a), imag(b), real(c))),
                            fma(real(a), imag(b), fma(imag(a), real(b), imag(c))));
    else
        return a * b + c;
}

/// For floating point these are fmin and fmax, which pass over a NaN.
template <class A, class B>
    requires Operands<A, B>
auto min(const A& a, const B& b) {
    if constexpr (std::is_floating_point_v<detail::Common<A, B>>)
        return fmin(a, b);
    else
        return select(b < a, b, a);
}
template <class A, class B>
    requires Operands<A, B>
auto max(const A& a, const B& b) {
    if constexpr (std::is_floating_point_v<detail::Common<A, B>>)
        return fmax(a, b);
    else
        return select(a < b, b, a);
}
template <TracedValue X, KernelValue A, KernelValue B>
auto clamp(const X& x, const A& low, const B& high) {
    return kernel::min(kernel::max(x, low), high);
}

template <TracedValue X> auto abs(const X& x) {
    if constexpr (ComplexValue<X>)
        return hypot(real(x), imag(x));
    else if constexpr (std::is_floating_point_v<detail::ElementOf<X>>)
        return fabs(x);
    else
        return select(x < 0, -x, x);
}

/// The squared magnitude.
template <ComplexValue Z> auto norm(const Z& z) { return real(z) * real(z) + imag(z) * imag(z); }
template <ComplexValue Z> auto arg(const Z& z) { return atan2(imag(z), real(z)); }
template <KernelValue R, TracedValue A> auto polar(const R& radius, const A& angle) {
    return make_complex(radius * cos(angle), radius * sin(angle));
}
template <ComplexValue Z> auto exp(const Z& z) { return polar(exp(real(z)), imag(z)); }
template <ComplexValue Z> auto log(const Z& z) { return make_complex(log(abs(z)), arg(z)); }
template <ComplexValue Z> auto sqrt(const Z& z) {
    const auto larger = sqrt(abs(z) / 2 + fabs(real(z)) / 2);
    const auto smaller = select(larger == 0, 0, fabs(imag(z)) / (2 * larger));
    const auto is_right = real(z) >= 0;
    return make_complex(select(is_right, larger, smaller),
                        copysign(select(is_right, smaller, larger), imag(z)));
}

namespace detail {

template <class X> auto count_bits(quern_opcode opcode, const X& x) {
    using T = ElementOf<X>;
    static_assert(std::is_unsigned_v<T> && sizeof(T) >= 4, "bits are counted in u32 and u64");
    return unary(opcode, x);
}

} // namespace detail

template <TracedValue X> auto popcount(const X& x) {
    return detail::count_bits(QUERN_OP_POPCOUNT, x);
}
template <TracedValue X> auto leading_zeros(const X& x) {
    return detail::count_bits(QUERN_OP_LEADING_ZEROS, x);
}
template <TracedValue X> auto trailing_zeros(const X& x) { return popcount(~x & (x - 1)); }

/// Folds a line's lanes into one value, pairwise.
template <class T, class Combine> Expr<T> reduce(const Line<T>& line, const Combine& combine) {
    std::vector<Expr<T>> terms;
    terms.reserve(2 * line.width());
    for (int lane = 0; lane < line.width(); ++lane) terms.push_back(line[lane]);
    for (std::size_t next = 0; next + 1 < terms.size(); next += 2)
        terms.push_back(combine(terms[next], terms[next + 1]));
    return terms.back();
}
template <class T> Expr<T> sum(const Line<T>& line) { return reduce(line, std::plus()); }

} // namespace quern::kernel
