// Several steps of a block on `cpu`, in one pass through its memory. A group is as wide as a vector
// register, and works through the list of one tile: some rows to sweep, some links, and so on.
#pragma once

#include "lbm/kernels/links.hpp"
#include "lbm/kernels/rows.hpp"

namespace quern::lbm::kernels {

/// I is std::int32_t on the host, and Int in a kernel.
template <class I> struct Task {
    static constexpr int words = 6;

    /// Counted from the start of the pass. Those of later steps can be left out.
    I step;
    /// The batch whose links it applies, or -1 if it sweeps rows.
    I batch;
    I plane;
    /// Which of the batch's links, or of the plane's rows.
    I first;
    I count;
    /// Whether the links are copies, at a gang or more of neighbouring sites.
    I is_dense = 0;
};

inline Task<Int> load_task(const In<std::int32_t>& table, const Int& number) {
    const auto at = [&](int word) -> Int { return table[number * Task<Int>::words + word]; };
    return {at(0), at(1), at(2), at(3), at(4), at(5)};
}

template <class S> struct LinkApplier {
    In<std::int32_t> sites;
    In<RealOf<S>> values;

    void apply(const Populations<S>& g, const Task<Int>& task, const LinkBatch<Int>& batch,
               const Expr<RealOf<S>>& scale) const {
        kernel::when(
            task.is_dense != 0, [&] { copy_neighbours(g, task, batch); },
            [&] {
                in_first_thread(
                    [&] { apply_batch(g, part_of(batch, task), sites, values, scale); });
            });
    }

    /// The last gang steps back, and copies some words twice.
    void copy_neighbours(const Populations<S>& g, const Task<Int>& task,
                         const LinkBatch<Int>& batch) const {
        const LinkSlots slots(g.layout, batch);
        const Int first = sites[batch.first + task.first];
        kernel::loop({0, task.count, kernel::group_size()}, [&](const Int& k) {
            const Int site = first + min(k, task.count - kernel::group_size()) + kernel::local_id();
            g.words[site + slots.target] = g.words[site + slots.other];
            kernel::barrier();
        });
    }

    static LinkBatch<Int> part_of(const LinkBatch<Int>& whole, const Task<Int>& task) {
        return {whole.first + task.first,
                task.count,
                whole.first_values + task.first,
                whole.formula,
                whole.group,
                whole.target_lane,
                whole.target_shift,
                whole.other_lane,
                whole.other_shift,
                whole.sample,
                whole.step,
                whole.part};
    }
};

template <class S, class V = Expr<RealOf<S>>, class Words = In<std::int32_t>>
using TaskKernel = BlockKernel<S, Words, Words, Int, Int, Words, Words, Int, In<std::uint8_t>,
                               InOut<std::uint32_t>, Expr<std::uint32_t>, Words, Words,
                               In<RealOf<S>>, In<RealOf<S>, 2>, Int, V, V, V, V, V, V>;

/// A group for each tile from `first_tile` on. It takes `steps` steps, with the rows of `scales`
/// from `first_row` on.
template <class S> TaskKernel<S> run_tasks(const Form& form, const Recipe& recipe) {
    using V = Expr<RealOf<S>>;
    using Words = In<std::int32_t>;
    return {"lbm_tasks",
            {.group = {form.gang, 1, 1}},
            form,
            [=](const Populations<S>& start, const Words& tasks, const Words& tile_starts,
                const Int& first_tile, const Int& steps, const Words& run_starts,
                const Words& bounds, const Int& ends, const In<std::uint8_t>& solid,
                const InOut<std::uint32_t>& marks, const Expr<std::uint32_t>& stamp,
                const Words& batches, const Words& sites, const In<RealOf<S>>& values,
                const In<RealOf<S>, 2>& scales, const Int& first_row, const V& relaxation_time,
                const V& magic, const V& smagorinsky, const V& fx, const V& fy, const V& fz) {
                Rates<V> rates{relaxation_time, magic, smagorinsky, {fx, fy}};
                if (start.layout.set.dimensions() == 3) rates.force.push_back(fz);
                const LinkApplier<S> links{sites, values};
                const Int tile = first_tile + kernel::group_id();
                kernel::loop({tile_starts[tile], tile_starts[tile + 1]}, [&](const Int& number) {
                    const auto task = load_task(tasks, number);
                    const Populations<S> g{start.words, start.layout.after(task.step)};
                    const auto is_due = task.step < steps;
                    kernel::when(is_due && task.batch < 0, [&] {
                        const RowSweeper<S> rows(g, recipe, rates, {solid, marks},
                                                 stamp - kernel::cast<std::uint32_t>(task.step));
                        kernel::loop({task.first, task.first + task.count}, [&](const Int& y) {
                            rows.sweep(y, task.plane, {run_starts, bounds}, ends);
                        });
                    });
                    kernel::when(is_due && task.batch >= 0, [&] {
                        const auto batch = load_batch(batches, task.batch);
                        links.apply(g, task, batch, scales(first_row + task.step, batch.group));
                    });
                });
            }};
}

} // namespace quern::lbm::kernels
