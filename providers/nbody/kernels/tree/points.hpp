// Points in space, and the sorted bodies that a tree is made of.
#pragma once

#include "nbody/kernels/pairs.hpp"

namespace quern::nbody::kernels::tree {

template <class T> using Point = std::array<Expr<T>, 3>;

template <class T> inline constexpr T least = std::numeric_limits<T>::min();
template <class T> inline constexpr T endless = std::numeric_limits<T>::infinity();

/// For `groups_per_unit`. Left to itself, NVRTC spills a register in f64 to fit one more group.
template <class T> inline constexpr int few_groups = sizeof(T) == 8 ? 4 : 0;

template <class Function> auto each_axis(const Function& function) {
    return std::array{function(0), function(1), function(2)};
}
template <class V> V dot(const std::array<V, 3>& a, const std::array<V, 3>& b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}
/// The size of the largest component.
template <class V> V longest(const std::array<V, 3>& a) {
    return max(max(fabs(a[0]), fabs(a[1])), fabs(a[2]));
}
/// Unlike `min` and `max`, these do not look for NaN, and so need no branch on a processor.
template <class T> Expr<T> lesser(const Expr<T>& a, const Expr<T>& b) {
    return select(a < b, a, b);
}
template <class T> Expr<T> greater(const Expr<T>& a, const Expr<T>& b) {
    return select(a > b, a, b);
}
template <class T> Point<T> point_of(const Line<T>& line) { return {line[0], line[1], line[2]}; }

template <class T> Line<T> body_at(const In<T>& bodies, const Int& i) {
    return bodies.line(i * body_width, body_width);
}

/// It starts empty.
template <class T> class Box {
public:
    void include(const Point<T>& low, const Point<T>& high) {
        for (int axis = 0; axis < 3; ++axis) {
            low_[axis] = lesser(low[axis], low_[axis]);
            high_[axis] = greater(high[axis], high_[axis]);
        }
    }
    Point<T> low() const { return {low_[0], low_[1], low_[2]}; }
    Point<T> high() const { return {high_[0], high_[1], high_[2]}; }

private:
    std::array<Var<T>, 3> low_{endless<T>, endless<T>, endless<T>};
    std::array<Var<T>, 3> high_{-endless<T>, -endless<T>, -endless<T>};
};

template <class T> Point<T> between(const Point<T>& from, const Point<T>& to) {
    return each_axis([&](int axis) { return to[axis] - from[axis]; });
}
/// 0 for a point or an empty box.
template <class T> Expr<T> longest_side(const Point<T>& low, const Point<T>& high) {
    return select(low[0] <= high[0], longest(between(low, high)), 0);
}

} // namespace quern::nbody::kernels::tree
