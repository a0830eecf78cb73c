// The product for GPUs. Tiles of A and B pass through a ring of stages in shared memory: while one
// is multiplied, the copies into the others are under way.
#pragma once

#include "dense/kernels/register_blocks.hpp"

namespace quern::dense::kernels {

/// `element_bytes` is that of the type that shared memory holds.
inline StageLayout stage_layout(const Tiling& tiling, int breadth, const FactorForm& form,
                                int element_bytes) {
    return {breadth, tiling.depth, tiling.scheme == Scheme::matrices && form.runs_along_k,
            element_bytes};
}

/// The first row and column of this group's tile. Groups go down bands of 8 tiles, so that those
/// that run at the same time share their factors in the cache.
inline std::array<Int, 2> tile_corner(const Tiling& tiling, const Int& rows, const Int& columns) {
    constexpr int band = 8;
    const auto in_band = divide_up(columns, tiling.columns) * band;
    const auto top = group_id() / in_band * band;
    const auto height = min(divide_up(rows, tiling.rows) - top, band);
    const auto rest = group_id() % in_band;
    return {(top + rest % height) * tiling.rows, rest / height * tiling.columns};
}

template <class Block, class T>
void multiply_in_stages(const Tiling& tiling, const In<T, 3>& a, const In<T, 3>& b,
                        const Destination<T>& to) {
    using Held = typename Block::Held;
    const int stages = tiling.stages;
    const int steps = tiling.depth / Block::step_depth;
    const int parts = Block::spreads_copies ? steps : 1;
    const auto item = group_id(2);
    const auto corner = tile_corner(tiling, to.rows(), to.columns());
    const auto staged = [&](const In<T, 3>& factor, const Int& first, int breadth,
                            FactorForm form) {
        constexpr int bytes = kernel::detail::Stored<Held>::dtype.size();
        return StagedFactor<T, Held>(factor[item], first,
                                     stage_layout(tiling, breadth, form, bytes), stages, form);
    };
    const auto left = staged(a, corner[0], tiling.rows, to.form.a);
    const auto right = staged(b, corner[1], tiling.columns, to.form.b);

    // The last tile along k goes first, so that no later one needs a test for the edge.
    const auto turns = divide_up(to.k_end() - to.k_begin(), tiling.depth);
    const auto fetch = [&](const Int& stage, const Int& turn, int part, int of) {
        when(turn < turns, [&] {
            for (const auto* factor : {&left, &right})
                factor->fetch(stage, to.k_begin() + (turn - 1) * tiling.depth, part, of);
        });
    };
    for (const auto* factor : {&left, &right})
        factor->fetch(0, to.k_begin() + (turns - 1) * tiling.depth, 0, 1, to.k_end());
    await_copies(stages - 2);
    for (int stage = 1; stage < stages - 1; ++stage) {
        fetch(stage, stage, 0, 1);
        await_copies(stages - 2);
    }
    barrier();

    Block block(tiling, to.form);
    Var<Int> reading = 0;
    Var<Int> writing = stages - 1;
    block.load(0, left, right, reading, 0);
    loop({.end = turns, .unroll = 1}, [&](const Int& turn) {
        for (int step = 0; step < steps; ++step) {
            const int next = (step + 1) % steps;
            if (next > 0) block.load(next % 2, left, right, reading, next * Block::step_depth);
            if (step < parts) fetch(writing, turn + (stages - 1), step, parts);
            if (next == 0) {
                await_copies(stages - 2);
                barrier();
                writing = reading;
                reading = select(turn + 1 < turns, select(reading == stages - 1, 0, reading + 1),
                                 reading);
                block.load(0, left, right, reading, 0);
            }
            block.multiply(step % 2);
        }
    });
    when(Block::is_needed(), [&] { to.store(item, block.pieces(corner[0], corner[1])); });
}

/// The grid is (tiles, slices, batch). k is not 0.
template <class T> ProductKernel<T> staged_product(const Tiling& tiling, const ProductForm& form) {
    const Options options{.group = {tiling.threads()}, .groups_per_unit = tiling.groups_per_unit};
    const auto body = [=](const In<T, 3>& a, const In<T, 3>& b, const Destination<T>& to) {
        if constexpr (!std::is_same_v<T, ValueOf<T>>)
            if (tiling.scheme == Scheme::matrices)
                return multiply_in_stages<SubgroupBlock<T>>(tiling, a, b, to);
        multiply_in_stages<ThreadBlock<T>>(tiling, a, b, to);
    };
    return product_kernel<T>("matmul_stages", options, form, body);
}

} // namespace quern::dense::kernels
