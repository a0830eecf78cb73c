// Sorts bodies along the Morton curve of their exact coordinates, after Connor and Kumar, "Fast
// construction of k-nearest neighbor graphs for point clouds" (2010). There is no bounding box and
// no key, so no cluster is too small for the others' distance.
#pragma once

#include "nbody/kernels/tree/points.hpp"

namespace quern::nbody::kernels::tree {

/// Above all that `parting_level` gives.
inline constexpr int top_level = 1 << 16;

/// Of two numbers written out in binary, the place of the first digit that differs, counted from 1
/// at the low end of T's range. The sign is the highest digit. Equal numbers give 0.
template <class T> Expr<int> parting_digit(const Expr<T>& a, const Expr<T>& b) {
    using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    constexpr int fraction = std::numeric_limits<T>::digits - 1;
    constexpr int sign = 8 * sizeof(T) - 1;
    const auto differing = kernel::bit_cast<Bits>(a) ^ kernel::bit_cast<Bits>(b);
    const auto highest = sign - cast<int>(leading_zeros(differing));
    const auto exponent_of = [&](const Expr<T>& x) {
        return cast<int>(kernel::bit_cast<Bits>(x) << 1 >> (fraction + 1));
    };
    const auto exponent = max(exponent_of(a), exponent_of(b));
    return select(highest < 0, 0,
                  select(highest == sign, top_level / 8, exponent + min(highest, fraction)));
}

/// Grows with the size of the smallest cell that holds both points, and is 0 if they are one. Its
/// lowest two bits are the axis along which that cell is halved, plus 1.
template <class T> Expr<int> parting_level(const Point<T>& a, const Point<T>& b) {
    const auto levels = each_axis([&](int axis) {
        const auto digit = parting_digit(a[axis], b[axis]);
        return select(digit == 0, 0, 4 * digit + axis + 1);
    });
    return max(max(levels[0], levels[1]), levels[2]);
}

template <class T> Expr<bool> precedes(const Point<T>& a, const Point<T>& b) {
    const auto axis = (parting_level(a, b) & 3) - 1;
    return (axis == 0 && a[0] < b[0]) || (axis == 1 && a[1] < b[1]) || (axis == 2 && a[2] < b[2]);
}

/// What is no normal number counts as +0, so that bits and values agree on every device.
template <class T> Point<T> position_of(const In<T, 2>& positions, const Int& body) {
    return each_axis([&](int axis) {
        const Expr<T> x = positions(body, axis);
        return select(fabs(x) >= least<T> && isfinite(x), x, 0);
    });
}

/// Merges the sorted runs of `width` indices in pairs, and keeps the order of bodies at one point.
/// Each thread finds its place on the merge path (Green, McColl and Bader 2012) and gives `share`
/// indices, which divides 2·width. Runs of one body need no `source`.
template <class T> auto merge_runs(int threads) {
    const auto function = [](const In<T, 2>& positions, const In<int>& source, const Int& width,
                             const Int& share, const Out<int>& target) {
        const Int count = target.size();
        const Int begin = global_id() * share;
        const auto body_in = [&](const Int& place) {
            Var<Int> body = min(place, count - 1);
            when(width > 1, [&] { body = source[body]; });
            return Int(body);
        };
        const auto are_swapped = [&](const Int& left, const Int& right) {
            return precedes(position_of(positions, right), position_of(positions, left));
        };
        when(begin < count, [&] {
            const Int first = begin - (begin & (2 * width - 1));
            const Int middle = first + min(width, count - first);
            const Int end = middle + min(width, count - middle);
            // The two runs' next places are always `left` and `middle + place - left`.
            Var<Int> left = max(first, begin - (end - middle));
            Var<Int> limit = min(begin, middle);
            loop_while([&] { return left < limit; },
                       [&] {
                           const Int guess = left + ((limit - left) >> 1);
                           const auto is_past =
                               are_swapped(body_in(guess), body_in(middle + begin - guess - 1));
                           limit = select(is_past, guess, limit);
                           left = select(is_past, left, guess + 1);
                       });
            loop({begin, min(begin + share, end)}, [&](const Int& place) {
                const Int right = middle + place - left;
                const Int a = body_in(left);
                const Int b = body_in(right);
                const auto takes_right = left == middle || (right < end && are_swapped(a, b));
                target[place] = cast<int>(select(takes_right, b, a));
                left = select(takes_right, left, left + 1);
            });
        });
    };
    return Kernel("tree_merge", {.group = {threads}}, function);
}

/// Packs the bodies in their sorted order, with their masses times `scale`. One with a number that
/// is not finite gets the mass NaN.
template <class T> auto gather_bodies(int threads) {
    const auto function = [](const In<T, 2>& positions, const In<T, 1>& masses,
                             const In<int>& order, const Expr<T>& scale, const Out<T>& bodies) {
        when(global_id() < order.size(), [&] {
            const Int i = order[global_id()];
            const auto at = position_of(positions, i);
            const auto is_sound = isfinite(positions(i, 0)) && isfinite(positions(i, 1)) &&
                                  isfinite(positions(i, 2)) && isfinite(masses(i));
            const auto mass =
                select(is_sound, scale * masses(i), std::numeric_limits<T>::quiet_NaN());
            bodies.line(global_id() * body_width, body_width) =
                make_line<T>({at[0], at[1], at[2], mass});
        });
    };
    return Kernel("tree_gather", {.group = {threads}}, function);
}

} // namespace quern::nbody::kernels::tree
