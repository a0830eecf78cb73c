// A flock opens a cell if any point of its box would (Barnes, "A modified tree code: don't laugh;
// it runs", 1990). So all threads of a group take one path, and read the same cells and bodies.
#pragma once

#include "nbody/kernels/tree/flock.hpp"

namespace quern::nbody::kernels::tree {

template <class T>
void walk_tree(const Flock<T>& flock, const In<T>& bodies, const In<int>& links, const In<T>& cells,
               const Expr<T>& softening) {
    Box<T> box;
    loop({flock.first, flock.end}, [&](const Int& i) {
        const auto at = point_of(body_at(bodies, i));
        box.include(at, at);
    });
    const auto low = box.low();
    const auto high = box.high();
    const auto room = quick_extent<T> - longest_side(low, high) - softening;

    Var<Int> index = 0;
    const auto visit = [&] {
        const StoredCell<T> cell{cells, index};
        const auto link = links.line(index * link_width, link_width);
        const Int first = link[first_lane];
        const Int end = link[end_lane];
        const Int next = link[next_lane];
        const auto centre = cell.line(0);
        const auto gap = each_axis([&](int axis) {
            return fabs(centre[axis] - lesser(greater(centre[axis], low[axis]), high[axis]));
        });
        // In units of the opening distance, a square that leaves the range still compares rightly.
        // A gap of 0 to a point gives NaN, and the point is taken whole.
        const auto scaled = each_axis([&](int axis) { return gap[axis] * centre[nearness_lane]; });
        const auto is_own = first < flock.end && flock.first < end;
        const auto is_open = is_own || dot(scaled, scaled) <= 1;
        when(
            is_open && next > index + 1, [&] { ++index; },
            [&] {
                const auto is_quick =
                    link[care_lane] == 0 && !is_own && gap[0] + gap[1] + gap[2] < room;
                const auto either_way = [&](const auto& take) {
                    when(is_quick, [&] { take(false); }, [&] { take(true); });
                };
                when(
                    is_open,
                    [&] { either_way([&](bool care) { flock.take_bodies(first, end, care); }); },
                    [&] {
                        when(cell.line(1)[0] != 0,
                             [&] { either_way([&](bool care) { flock.take_cell(cell, care); }); });
                    });
                index = next;
            });
    };
    loop_while([&] { return index < links.size() / link_width; }, visit);
}

/// Runs in one group for each flock from `first_flock` on. `components` is 3 for accelerations and
/// 1 for potentials.
template <class T> auto walk_flocks(const FlockShape& shape, int components) {
    const auto function = [=](const In<T>& bodies, const In<int>& order, const In<int>& links,
                              const In<T>& cells, const In<int>& flocks, const Int& first_flock,
                              const Expr<T>& softening, const Expr<T>& sign,
                              const Out<T, 2>& result) {
        const Flock<T> flock(shape, components, bodies,
                             flocks.line(2 * (first_flock + group_id()), 2), softening);
        walk_tree(flock, bodies, links, cells, softening);
        flock.hand_out([&](const Int& i, int component, const Expr<T>& total) {
            result(order[i], component) = sign * total;
        });
    };
    return Kernel(components == 3 ? "tree_accelerations" : "tree_potentials",
                  {.group = {shape.threads}, .fast_math = true, .groups_per_unit = few_groups<T>},
                  function);
}

} // namespace quern::nbody::kernels::tree
