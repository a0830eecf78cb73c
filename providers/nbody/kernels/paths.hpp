// Straight paths, for nbody.close_pairs. A path, or a corner of a box round several, is a line of
// eight numbers: where it starts, its reach, where it ends, and 1 if it has mass.
#pragma once

#include <quern/kernel.hpp>

namespace quern::nbody::kernels {

using namespace kernel;

inline constexpr int path_width = 8;
inline constexpr int reach_lane = 3;
inline constexpr int end_lane = 4;
inline constexpr int has_mass_lane = 7;

template <class T> struct Paths {
    In<T, 2> before;
    In<T, 2> after;
    In<T, 1> reaches;
    In<T, 1> masses;

    Int count() const { return masses.extent(0); }

    /// For a body that is in no pair, all its numbers are -1.
    Line<T> operator[](const Int& i) const {
        const auto path =
            make_line<T>({before(i, 0), before(i, 1), before(i, 2), reaches(i), after(i, 0),
                          after(i, 1), after(i, 2), select(masses(i) != 0, Expr<T>(1), 0)});
        return select(path[reach_lane] >= 0 && sum(0 * path) == 0, path, -1);
    }
};

template <class T> Expr<bool> takes_part(const Line<T>& path) { return path[reach_lane] >= 0; }

template <class T> struct Approach {
    Expr<T> distance;
    Expr<T> fraction;
};

template <class T> Approach<T> nearest_approach(const Line<T>& a, const Line<T>& b) {
    const Line<T> apart = b - a;
    const auto start = make_line<T>({apart[0], apart[1], apart[2], 0});
    const auto way =
        make_line<T>({apart[end_lane], apart[end_lane + 1], apart[end_lane + 2], 0}) - start;
    const Expr<T> ratio = -sum(start * way) / sum(way * way);
    const Expr<T> fraction = select(ratio > 0, min(ratio, 1), 0);
    const Line<T> nearest = start + fraction * way;
    return {sqrt(sum(nearest * nearest)), fraction};
}

/// Whether a path comes within reach of a box on all axes at one time, while the box's sides move
/// evenly.
template <class T>
Expr<bool> may_meet(const Line<T>& path, const Line<T>& low, const Line<T>& high) {
    const Expr<T> reach = path[reach_lane] + high[reach_lane];
    const auto for_each_gap = [&](const auto& take) {
        for (const Line<T>& gaps : {low - path, path - high})
            for (int axis = 0; axis < 3; ++axis) take(gaps[axis], gaps[end_lane + axis]);
    };
    Var<bool> meets = takes_part(high) && path[has_mass_lane] + high[has_mass_lane] > 0;
    Var<bool> always_meets = true;
    for_each_gap([&](const Expr<T>& before, const Expr<T>& after) {
        meets = meets && min(before, after) <= reach;
        always_meets = always_meets && max(before, after) <= reach;
    });
    when(meets && !always_meets, [&] {
        Var<T> opens = 0;
        Var<T> closes = 1;
        for_each_gap([&](const Expr<T>& before, const Expr<T>& after) {
            const Expr<T> crossing = (before - reach) / (before - after);
            opens = select(before > reach && crossing > opens, crossing, opens);
            closes = select(after > reach && crossing < closes, crossing, closes);
        });
        meets = opens <= closes + 8 * std::numeric_limits<T>::epsilon();
    });
    return meets;
}

} // namespace quern::nbody::kernels
