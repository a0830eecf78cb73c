#include "portable/lbm/task_table.hpp"

namespace quern::portable::flow {
namespace {

using Task = kernels::Task<std::int32_t>;
static_assert(sizeof(Task) == Task::words * sizeof(std::int32_t));

/// The kernel's tables are of these.
std::int32_t table_entry(Index value) {
    if (value > std::numeric_limits<std::int32_t>::max())
        throw InvalidArgument("this block has too many rows and links: split it");
    return static_cast<std::int32_t>(value);
}

void find_runs(const ResidentBlock& block, TaskTable& table) {
    const auto [width, rows, planes] = block.layout().cells;
    const Index gang = block.form().gang;
    auto& bounds = table.run_bounds;
    for (Index row = 0; row < rows * planes; ++row) {
        const auto* solid = block.solid().data<std::uint8_t>() + row * width;
        bool is_in_run = false;
        for (Index x = 0; x < width + gang; x += gang) {
            const bool has_fluid =
                x < width && std::memchr(solid + x, 0, std::min(gang, width - x)) != nullptr;
            if (std::exchange(is_in_run, has_fluid) != has_fluid) bounds.push_back(table_entry(x));
        }
        table.run_starts.push_back(table_entry(std::ssize(bounds) / 2));
    }
}

int row_ends_of(const ResidentBlock& block) {
    return kernels::RowEnds::of(block.scheme(), block.form(), block.layout().cells[0]);
}

bool is_copy(const LinkTable::Batch& batch) {
    return batch.formula == static_cast<int>(kernels::Formula::copy);
}

/// Whether the sweep does its work. If one link of a batch crosses a side of x, all do.
bool is_row_end(const ResidentBlock& block, const LinkTable::Batch& batch) {
    const Index source = batch.sample[0] + batch.step[0];
    if (!is_copy(batch) || (source >= 0 && source < block.layout().cells[0])) return false;
    const int ends = row_ends_of(block);
    if (ends == kernels::RowEnds::wrap) return batch.part < 0;
    return (ends & (source < 0 ? 1 : 2)) != 0 && batch.other_lane == (batch.target_lane ^ 1) &&
           batch.other_shift == batch.target_shift;
}

/// With a task of its own for each long run of neighbours.
void add_copies(const Task& all, const std::int32_t* sites, std::vector<Task>& tasks) {
    constexpr std::int32_t long_run = 24;
    const auto add = [&](std::int32_t first, std::int32_t end, bool is_dense) {
        if (first < end)
            tasks.push_back({all.step, all.batch, 0, first, end - first, is_dense ? 1 : 0});
    };
    const auto last = all.first + all.count;
    auto done = all.first;
    for (auto first = done, end = done; first < last; first = end) {
        while (end < last && sites[end] - sites[first] == end - first) ++end;
        if (end - first < long_run) continue;
        add(std::exchange(done, end), first, false);
        add(first, end, true);
    }
    add(done, last, false);
}

/// A batch's sites ascend, so those in some rows of a plane follow each other.
void add_links(const ResidentBlock& block, const Task& rows, std::vector<Task>& tasks) {
    const Index low = block.layout().site({0, rows.first, rows.plane});
    const Index high = low + rows.count * block.layout().row_stride;
    const auto& starts = block.layer_starts();
    for (auto number = starts[rows.plane]; number < starts[rows.plane + 1]; ++number) {
        const auto& batch = block.batches().data<LinkTable::Batch>()[number];
        const auto* sites = block.sites().data<std::int32_t>() + batch.first;
        if (sites[0] >= high || sites[batch.count - 1] < low || is_row_end(block, batch)) continue;
        const auto* first = std::lower_bound(sites, sites + batch.count, low);
        const auto* end = std::lower_bound(first, sites + batch.count, high);
        if (first == end) continue;
        const Task links{rows.step, number, 0, table_entry(first - sites),
                         table_entry(end - first)};
        is_copy(batch) ? add_copies(links, sites, tasks) : tasks.push_back(links);
    }
}

void add_tasks(const ResidentBlock& block, const StageRows& work, std::vector<Task>& tasks) {
    const auto& [stage, region] = work;
    for (Index z = region.begin[2]; z < region.end[2]; ++z) {
        const Task rows{table_entry(stage / 2), -1, table_entry(z), table_entry(region.begin[1]),
                        table_entry(region.extent(1))};
        stage % 2 == 0 ? tasks.push_back(rows) : add_links(block, rows, tasks);
    }
}

} // namespace

TaskTable::TaskTable(const ResidentBlock& block, const Tiling& tiling)
    : row_ends(row_ends_of(block)) {
    find_runs(block, *this);
    for (int phase = 0; phase < Tiling::phases; ++phase) {
        for (const auto& tile : tiling.tiles(phase)) {
            for (const auto& work : tiling.work_of(tile)) add_tasks(block, work, tasks);
            tile_starts.push_back(table_entry(std::ssize(tasks)));
        }
        phase_starts.push_back(std::ssize(tile_starts) - 1);
    }
}

} // namespace quern::portable::flow
