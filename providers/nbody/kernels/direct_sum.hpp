// The two passes of a direct sum, as <quern/nbody/pair_schedule.hpp> deals them out. Nothing is
// added in an order that could change, so a result can be repeated bit for bit.
#pragma once

#include "nbody/kernels/compensated_sum.hpp"
#include "nbody/kernels/mutual_block.hpp"

namespace quern::nbody::kernels {

/// Runs in blocks x slices groups, for the targets from `first` to `end`. `parts` is slices x
/// components x targets. In a mutual sum a block skips the sources before it, and writes what it
/// does to the others to `reactions`, which is blocks x components x bodies.
template <class T> auto sum_slices(const Tiling& tiling, int components) {
    const auto function = [=](const In<T, 2>& positions, const In<T, 1>& masses,
                              const Expr<T>& softening2, const Expr<T>& scale, const Int& first,
                              const Int& end, const Int& slice_length, const Out<T>& parts,
                              const Out<T>& reactions) {
        const System<T> system{positions, masses, softening2};
        const Int row = group_id(0);
        // A mutual sum's first slices cost half, so they are kept to even out the end.
        const Int slice = group_count(1) - 1 - group_id(1);
        const Int block_start = first + row * tiling.block();
        const Int slice_start = (tiling.is_mutual ? block_start : 0) + slice * slice_length;
        const Int slice_end = min(slice_start + slice_length, system.count());

        const auto sum_slice = [&](auto block) {
            std::vector totals(components, CompensatedSum(block.zero()));
            loop({slice_start, slice_end, tiling.tile()}, [&](const Int& start) {
                const Tile tile(tiling, system, start, slice_end);
                block.sum_over(tile);
                if constexpr (std::is_same_v<decltype(block), MutualBlock<T>>) {
                    // Its slices are short enough to need no compensation.
                    for (int c = 0; c < components; ++c) totals[c].value += block.sums()[c];
                    block.hand_out_reactions(tile, [&](const Int& j, int c, const Expr<T>& felt) {
                        reactions[(row * components + c) * system.count() + j] = scale * felt;
                    });
                } else {
                    for (int c = 0; c < components; ++c) totals[c].add(block.sums()[c]);
                }
            });
            for (int lane = 0; lane < tiling.bodies; ++lane) {
                const Int i = block.indices()[lane];
                when(i < end, [&] {
                    for (int c = 0; c < components; ++c)
                        parts[(slice * components + c) * (end - first) + i - first] =
                            scale * totals[c].value[lane];
                });
            }
        };
        if (!tiling.is_mutual)
            return sum_slice(Block(tiling, components, system, block_start, end));
        when(slice_start < slice_end,
             [&] { sum_slice(MutualBlock(tiling, components, system, block_start, end)); });
    };
    return Kernel(components == 3 ? "accelerations" : "potentials",
                  {.group = {tiling.group_size},
                   .fast_math = true,
                   .groups_per_unit = tiling.groups_per_unit},
                  function);
}

/// Runs over bodies x components, from the body `first` on. `block` is the size of a mutual sum's
/// blocks. Those also gave to all later bodies, whose sums wait in `pending`, which is 2 x
/// components x bodies, until they are targets themselves.
template <class T> auto add_slices(std::uint32_t group_size, bool is_mutual) {
    const auto function = [=](const In<T>& parts, const In<T>& reactions, const InOut<T>& pending,
                              const Int& first, const Int& end, const Int& slice_length,
                              const Int& block, const Out<T, 2>& result) {
        const Int i = first + global_id(0);
        const Int c = global_id(1);
        const Int count = result.extent(0);
        const Int components = result.extent(1);
        CompensatedSum<Expr<T>> total(0);
        const auto add_rows = [&](const In<T>& rows, const Int& row_count, const Int& length,
                                  const Int& column) {
            total.add_each(row_count, [&](const Int& row) -> Expr<T> {
                return rows[(row * components + c) * length + column];
            });
        };

        const Int row = is_mutual ? (min(i, end - 1) - first) / block : Int(0);
        if (is_mutual)
            when(i < count, [&] {
                const Int place = c * count + i;
                when(first > 0, [&] {
                    total.value = pending[place];
                    total.excess = pending[components * count + place];
                });
                add_rows(reactions, row + 1, count, i);
                when(i >= end, [&] {
                    pending[place] = total.value;
                    pending[components * count + place] = total.excess;
                });
            });
        when(i < end, [&] {
            const Int sources = is_mutual ? count - first - row * block : count;
            add_rows(parts, (sources + slice_length - 1) / slice_length, end - first, i - first);
            result(i, c) = total.value;
        });
    };
    return Kernel("add_slices", {.group = {group_size}}, function);
}

} // namespace quern::nbody::kernels
