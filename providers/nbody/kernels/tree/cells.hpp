// What a walk needs to know of each cell.
#pragma once

#include "nbody/kernels/tree/links.hpp"
#include "nbody/kernels/tree/moments.hpp"

#include <quern/nbody/tiling.hpp>

namespace quern::nbody::kernels::tree {

/// A cell is four lines of four numbers:
/// - its centre of mass, and 1 over the distance within which it is opened;
/// - its mass, its longest side, and then three times its `Moments::spread`, into the third line;
/// - what rounding took from the centre.
inline constexpr int cell_width = 16;
inline constexpr int nearness_lane = 3;

template <class T> struct StoredCell {
    In<T> cells;
    Int index;

    Line<T> line(int k) const { return cells.line(index * cell_width + 4 * k, 4); }
};

/// Cells that are smaller than this may be so near that a mass over a distance cubed overflows.
template <class T> inline constexpr double quick_side = sizeof(T) == 4 ? 1e-10 : 1e-90;

/// A cell is opened within `reach` times its side, plus the distance from its middle to its centre
/// of mass (Barnes 1994). Its centre may be off by `blur` times its side before that takes care.
template <class T> auto describe_cells(int threads) {
    const auto function = [](const In<T>& bodies, const In<T>& pyramid, const Expr<T>& reach,
                             const Expr<T>& blur, const InOut<int>& links, const Out<T>& cells) {
        const Int cell = global_id();
        when(cell < links.size() / link_width, [&] {
            const Int first = links[cell * link_width + first_lane];
            const Int end = links[cell * link_width + end_lane];
            const auto of = BodyRange<T, In<T>>{bodies, pyramid, first, end, end - first}.moments();
            const auto side = of.side();
            const auto centre = each_axis([&](int axis) {
                return of.low[axis] +
                       select(isnan(side * of.centre[axis]), 0, side * of.centre[axis]);
            });
            const auto lost = each_axis(
                [&](int axis) { return (of.low[axis] - centre[axis]) + side * of.centre[axis]; });
            const auto offset = each_axis([&](int axis) {
                return of.centre[axis] - (of.high[axis] - of.low[axis]) / max(side, least<T>) / 2;
            });
            const auto radius = side * (reach + sqrt(dot(offset, offset))) + 2 * longest(lost);
            // A point is exact from anywhere, and a NaN spoils a sum sooner if it is not opened.
            const auto is_whole = isnan(of.mass) || (side == 0 && isfinite(of.mass));
            const auto is_usable = isfinite(of.mass) && isfinite(radius);
            const auto nearness = select(is_whole, endless<T>, select(is_usable, 1 / radius, 0));
            const auto is_quick =
                side > quick_side<T> && side < quick_extent<T> && !(longest(lost) > blur * side);

            const auto q = each_pair([&](int k) { return 3 * of.spread[k]; });
            const auto put = [&](int k, const std::vector<Expr<T>>& lanes) {
                cells.line(cell * cell_width + 4 * k, 4) = make_line(lanes);
            };
            put(0, {centre[0], centre[1], centre[2], nearness});
            put(1, {of.mass, side, q[0], q[1]});
            put(2, {q[2], q[3], q[4], q[5]});
            put(3, {lost[0], lost[1], lost[2], 0});
            links[cell * link_width + care_lane] = cast<int>(!is_quick);
        });
    };
    return Kernel("tree_cells", {.group = {threads}}, function);
}

} // namespace quern::nbody::kernels::tree
