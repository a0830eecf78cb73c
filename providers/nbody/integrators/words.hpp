// What the body of a Space's loop is written in. Each word takes plain numbers, as on the host, and
// traced ones, as in a kernel. Write constants as T(0.5), and name results with `auto`.
#pragma once

#include <quern/kernel.hpp>

#include <cmath>

namespace quern::nbody::integrators {

using std::abs;
using std::copysign;
using std::floor;
using std::isfinite;
using std::sqrt;

// Those of the standard library would be preferred for two traced values too.
template <kernel::Literal T> T max(T a, T b) { return std::max(a, b); }
template <kernel::Literal T> T min(T a, T b) { return std::min(a, b); }

template <class Then> void when(bool condition, const Then& then) {
    if (condition) then();
}

template <class Then, class Otherwise>
void when(bool condition, const Then& then, const Otherwise& otherwise) {
    if (condition)
        then();
    else
        otherwise();
}

template <kernel::Literal A, kernel::Literal B> auto select(bool condition, A a, B b) {
    return condition ? a : b;
}

/// From `begin` up to `end`. A plain `for` over constants would unroll in a kernel.
template <class Begin, class End, class Body>
void count_up(const Begin& begin, const End& end, const Body& body) {
    if constexpr (kernel::Literal<Begin> && kernel::Literal<End>)
        for (Index i = begin; i < end; ++i) body(i);
    else
        kernel::loop({.begin = begin, .end = end}, body);
}

template <class Condition, class Body>
void repeat_while(const Condition& condition, const Body& body) {
    if constexpr (kernel::Literal<decltype(condition())>)
        while (condition()) body();
    else
        kernel::loop_while(condition, body);
}

/// What a variable or an array's element holds now.
template <class Value> auto value(const Value& x) {
    if constexpr (kernel::Literal<Value>)
        return x;
    else
        return kernel::detail::TracedOf<Value>(x);
}

template <class To, class Value> auto converted(const Value& x) {
    if constexpr (kernel::Literal<Value>)
        return static_cast<To>(x);
    else
        return kernel::cast<To>(x);
}

/// Only a variable may be assigned to.
template <class Value> auto variable(const Value& first) {
    if constexpr (kernel::Literal<Value>)
        return first;
    else
        return kernel::Var<kernel::detail::ElementOf<Value>>(first);
}

/// A variable that starts as a constant, and is traced where `other` is.
template <class Other, kernel::Literal T> auto variable_beside(const Other& /*other*/, T first) {
    if constexpr (kernel::Literal<Other>)
        return first;
    else
        return kernel::Var<T>(first);
}

template <class S> struct Triple {
    S x, y, z;

    template <class R> void assign(const Triple<R>& other) {
        x = other.x;
        y = other.y;
        z = other.z;
    }
};
template <class S> Triple(S, S, S) -> Triple<S>;

template <class S> auto variable(const Triple<S>& a) {
    return Triple<decltype(variable(a.x))>{a.x, a.y, a.z};
}
template <class A, class B> auto operator+(const Triple<A>& a, const Triple<B>& b) {
    return Triple{a.x + b.x, a.y + b.y, a.z + b.z};
}
template <class A, class B> auto operator-(const Triple<A>& a, const Triple<B>& b) {
    return Triple{a.x - b.x, a.y - b.y, a.z - b.z};
}
template <kernel::KernelValue Factor, class S> auto operator*(const Factor& f, const Triple<S>& a) {
    return Triple{f * a.x, f * a.y, f * a.z};
}
template <class A, class B> auto dot(const Triple<A>& a, const Triple<B>& b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}
/// A length that cannot overflow in a square: the sum of the components' sizes.
template <class S> auto extent(const Triple<S>& a) { return abs(a.x) + abs(a.y) + abs(a.z); }

/// Row i of an n x 3 array.
template <class Rows, class I> auto row(const Rows& rows, const I& i) {
    return Triple{value(rows[3 * i]), value(rows[3 * i + 1]), value(rows[3 * i + 2])};
}
// NOLINTNEXTLINE(performance-unnecessary-value-param): a copy cannot alias the rows
template <class Rows, class I, class S>
void set_row(const Rows& rows, const I& i, const Triple<S>& a) {
    rows[3 * i] = a.x;
    rows[3 * i + 1] = a.y;
    rows[3 * i + 2] = a.z;
}

} // namespace quern::nbody::integrators
