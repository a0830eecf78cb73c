#include "lbm/geometry/pool.hpp"

#include <quern/runtime.hpp>

namespace quern::lbm::geometry {

void for_each_index(Index count, const std::function<void(Index)>& work, const Control& control) {
    const Host pool = Runtime::global().services();
    const Index threads = pool.thread_count();
    const Index piece = std::clamp<Index>(count / (64 * threads), 1, 64);
    const Index batch = 32 * threads * piece;
    for (Index first = 0; first < count; first += batch) {
        control.report(static_cast<double>(first) / static_cast<double>(count));
        const Index end = std::min(count, first + batch);
        pool.parallel_for(divide_up(end - first, piece), [&](Index k) {
            for (Index i = first + k * piece; i < std::min(end, first + (k + 1) * piece); ++i)
                work(i);
        });
    }
}

void for_each_row(const Region& region, std::size_t axis,
                  const std::function<void(const Cell&)>& work, const Control& control) {
    if (region.size() == 0) return;
    const std::size_t u = (axis + 1) % 3;
    const std::size_t v = (axis + 2) % 3;
    const auto row = [&](Index index) {
        Cell first{};
        first[u] = region.begin[u] + index % region.extent(u);
        first[v] = region.begin[v] + index / region.extent(u);
        work(first);
    };
    for_each_index(region.extent(u) * region.extent(v), row, control);
}

} // namespace quern::lbm::geometry
