#pragma once

#include "portable/lbm/stepper.hpp"
#include "portable/lbm/task_table.hpp"

namespace quern::portable::flow {

/// The schedule of `cpu`: several steps in each pass through the memory, with a launch for each
/// phase of the tiling.
template <class S> class TiledStepper final : public Stepper<S> {
public:
    TiledStepper(ResidentBlock& block, KernelShelf& shelf, const Tiling::Means& means)
        : Stepper<S>(block, shelf),
          tiling_(block.layout().cells, block.scheme().periodic,
                  static_cast<Index>(block.layout().set.size() * sizeof(kernels::WordOf<S>)),
                  means),
          kernel_(task_kernel(block, shelf)) {}

    void advance(const Call& call, const typename Stepper<S>::Scales& scales) override {
        if (!table_) table_ = std::make_unique<TaskTable>(this->block(), tiling_);
        const Index rows = scales.shape[0];
        for (Index row = 0, passes = divide_up(rows, tiling_.depth()); passes > 0; --passes) {
            const Index steps = (rows - row) / passes;
            for (int phase = 0; phase < Tiling::phases; ++phase)
                launch(call, phase, steps, scales, row);
            this->block().count_steps(call, steps);
            row += steps;
        }
    }

private:
    static kernels::TaskKernel<S> task_kernel(const ResidentBlock& block, KernelShelf& shelf) {
        const auto recipe = kernels::Recipe::of(block.scheme());
        return shelved<S>(
            shelf, "tasks " + name_of(recipe), block.form(),
            [&](const kernels::Form& form) { return kernels::run_tasks<S>(form, recipe); });
    }

    /// The kernel only reads it.
    template <class Record> static kernel::detail::Argument words_of(std::vector<Record>& all) {
        return {all.data(), 0, i32, {std::ssize(all) * Index{sizeof(Record) / 4}}, {1}};
    }

    void launch(const Call& call, int phase, Index steps, const typename Stepper<S>::Scales& scales,
                Index row) {
        auto& table = *table_;
        const Index first = table.phase_starts[phase];
        const Index tiles = table.phase_starts[phase + 1] - first;
        if (tiles == 0) return;
        const auto& block = this->block();
        const auto& scheme = block.scheme();
        kernel_.launch(call, {tiles, 1, 1}, block.words(), block.layout(), words_of(table.tasks),
                       words_of(table.tile_starts), first, steps, words_of(table.run_starts),
                       words_of(table.run_bounds), table.row_ends, block.solid(), block.marks(),
                       block.stamp(), block.batches(), block.sites(), block.values(), scales, row,
                       3 * scheme.viscosity + 0.5, scheme.magic, scheme.smagorinsky,
                       scheme.force[0], scheme.force[1], scheme.force[2]);
    }

    Tiling tiling_;
    kernels::TaskKernel<S> kernel_;
    /// Made at the first `advance`, which a block with neighbours never takes.
    std::unique_ptr<TaskTable> table_;
};

/// With no `cache_bytes` for each thread's tile, or not on `cpu`, each step is a pass of its own.
template <class S>
std::unique_ptr<Stepper<S>> make_stepper(const Call& call, ResidentBlock& block, KernelShelf& shelf,
                                         Index cache_bytes) {
    if (cache_bytes == 0 || !block.form().is_host || !call.input(3).is_on_host())
        return std::make_unique<Stepper<S>>(block, shelf);
    return std::make_unique<TiledStepper<S>>(
        block, shelf, Tiling::Means{call.host().thread_count(), cache_bytes});
}

} // namespace quern::portable::flow
