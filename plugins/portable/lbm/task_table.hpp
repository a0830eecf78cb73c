#pragma once

#include "lbm/kernels/tasks.hpp"
#include "portable/lbm/resident_block.hpp"
#include "portable/lbm/tiling.hpp"

namespace quern::portable::flow {

/// A tiling as `kernels::run_tasks` takes it.
struct TaskTable {
    /// The block is in the host's memory.
    TaskTable(const ResidentBlock& block, const Tiling& tiling);

    std::vector<kernels::Task<std::int32_t>> tasks;
    /// Where each tile's tasks start, and each phase's tiles, and at last their numbers.
    std::vector<std::int32_t> tile_starts{0};
    std::vector<Index> phase_starts{0};
    /// Those of `kernels::Runs`.
    std::vector<std::int32_t> run_starts{0};
    std::vector<std::int32_t> run_bounds;
    /// As `kernels::RowEnds` takes them.
    int row_ends;
};

} // namespace quern::portable::flow
