// Several steps of a block on `cpu`, in one pass through its memory. A group is as wide as a vector
// register, and works through the list of one tile: some rows to sweep, some links, and so on.
#pragma once

#include "lbm/kernels/links.hpp"
#include "lbm/kernels/sweep.hpp"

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

/// What is worth sweeping in each row. `starts` says where a row's runs start, and `bounds` holds a
/// first x and an end for each. Both are multiples of the group's size, so a run may take in solid
/// cells and the padding after its row. What those send is overwritten by links.
struct Runs {
    In<std::int32_t> starts;
    In<std::int32_t> bounds;
};

/// In a vast block, comparing the lanes of an `Int` would halve the vectors.
inline Expr<std::int32_t> narrow(const Int& index) { return kernel::cast<std::int32_t>(index); }

template <class Body> void in_first_thread(const Body& body) {
    kernel::barrier();
    kernel::when(narrow(kernel::local_id()) == 0, body);
    kernel::barrier();
}

/// The copies across the sides of x are the dearest of links, since each has cache lines of its
/// own. So every row is given the usual ones while it is at hand, and those links get no task. Any
/// other link then overwrites them.
struct RowEnds {
    /// A bit for each side that has half-way walls at rest, unless they wrap.
    static constexpr int wrap = 4;

    /// A halo that is swept as padding could undo a wall's copy from another row.
    static int of(const Scheme& scheme, const Form& form, Index width) {
        if (scheme.is_periodic(0)) return wrap;
        return width % form.gang == 0 ? 3 : 1;
    }

    template <class S>
    static void apply(const Populations<S>& g, const Int& ends, const Int& y, const Int& z) {
        const auto& layout = g.layout;
        const auto next = layout.after(1);
        for (const std::size_t side : {0, 1}) {
            const Point end{side == 0 ? Int(0) : layout.cells[0] - 1, y, z};
            const Point far_halo{side == 0 ? layout.cells[0] : Int(-1), y, z};
            const auto copy_if = [&](const Expr<bool>& is_wanted, const auto& target) {
                kernel::when(is_wanted, [&] {
                    for (std::size_t i = 1; i < layout.set.size(); ++i)
                        if (layout.set.leaves(i, side))
                            g.words[target(i)] = g.words[layout.outgoing(end, i)];
                });
            };
            copy_if(ends == wrap, [&](std::size_t i) { return layout.outgoing(far_halo, i); });
            copy_if((ends & (1 << side)) != 0,
                    [&](std::size_t i) { return next.incoming(end, VelocitySet::opposite(i)); });
        }
    }
};

template <class S> struct RowSweeper {
    Recipe recipe;
    Rates<Expr<RealOf<S>>> rates;
    Runs runs;
    Int ends;
    FaultLog faults;

    void sweep(const Populations<S>& g, const Task<Int>& task,
               const Expr<std::uint32_t>& stamp) const {
        kernel::loop({task.first, task.first + task.count}, [&](const Int& y) {
            const Int row = g.layout.row_of({0, y, task.plane});
            kernel::loop({runs.starts[row], runs.starts[row + 1]}, [&](const Int& run) {
                kernel::loop({runs.bounds[2 * run], runs.bounds[2 * run + 1], kernel::group_size()},
                             [&](const Int& x) {
                                 update(g, {x + kernel::local_id(), y, task.plane}, stamp);
                             });
            });
            kernel::when(runs.starts[row] < runs.starts[row + 1],
                         [&] { in_first_thread([&] { RowEnds::apply(g, ends, y, task.plane); }); });
        });
    }

    void update(const Populations<S>& g, const Point& cell,
                const Expr<std::uint32_t>& stamp) const {
        const auto is_sound = update_cell(g, cell, recipe, rates) < fault_speed_squared;
        kernel::when(kernel::ballot(is_sound) != (1U << kernel::subgroup_size()) - 1, [&] {
            kernel::when(!is_sound && narrow(cell[0]) < narrow(g.layout.cells[0]),
                         [&] { faults.note(g.layout, cell, stamp); });
        });
    }
};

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
                const RowSweeper<S> rows{recipe, rates, {run_starts, bounds}, ends, {solid, marks}};
                const LinkApplier<S> links{sites, values};
                const Int tile = first_tile + kernel::group_id();
                kernel::loop({tile_starts[tile], tile_starts[tile + 1]}, [&](const Int& number) {
                    const auto task = load_task(tasks, number);
                    const Populations<S> g{start.words, start.layout.after(task.step)};
                    const auto is_due = task.step < steps;
                    kernel::when(is_due && task.batch < 0, [&] {
                        rows.sweep(g, task, stamp - kernel::cast<std::uint32_t>(task.step));
                    });
                    kernel::when(is_due && task.batch >= 0, [&] {
                        const auto batch = load_batch(batches, task.batch);
                        links.apply(g, task, batch, scales(first_row + task.step, batch.group));
                    });
                });
            }};
}

} // namespace quern::lbm::kernels
