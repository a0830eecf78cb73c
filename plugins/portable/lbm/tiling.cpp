#include "portable/lbm/tiling.hpp"

#include <algorithm>

namespace quern::portable::flow {
namespace {

/// Beyond this many steps in a pass, the memory's share of the time is too small to matter.
constexpr Index deepest_pass = 10;
/// Fewer cells are swept sooner than a thread wakes, or than the links around them are looked up.
constexpr Index least_cells = 4096;
/// With fewer planes, the wave has more room along y.
constexpr Index least_planes = 32;
} // namespace

Tiling::Tiling(const lbm::Cell& cells, unsigned periodic, Index cell_bytes, const Means& means)
    : axes_{{{cells[1]}, {cells[2]}}}, wave_(cells[2] >= std::min(cells[1], least_planes) ? 1 : 0),
      row_cells_(cells[0]), depth_(deepest_pass) {
    const bool wraps = (periodic >> (wave_ + 1) & 1U) != 0;
    const Index rows_in_cache = means.cache_bytes / (cells[0] * cell_bytes);
    const Index useful = cells[0] * cells[1] * cells[2] / least_cells;
    for (Index threads = std::min(useful, means.threads); threads > 0; threads /= 2)
        for (depth_ = deepest_pass; depth_ > 0; --depth_)
            if (cut(rows_in_cache, threads, wraps)) return;
    // One tile, and each stage in all of it before the next.
    axes_[0].cuts = axes_[1].cuts = 0;
    depth_ = deepest_pass;
    stride_ = axes_[wave_].extent + 2 * depth_;
}

/// Whether passes of this depth can be cut for the cache and the threads.
bool Tiling::cut(Index rows_in_cache, Index threads, bool must_wrap) {
    auto& along = axes_[wave_];
    auto& across = axes_[1 - wave_];
    // A piece must outlast the stages.
    const Index narrowest = 4 * depth_ - 2;
    // A processor fetches ahead only in long runs of memory.
    const Index least_rows = std::clamp<Index>(least_cells / row_cells_, 8, 32);
    // Across the wave, the wedges are read from memory a second time.
    const Index widest = std::max(rows_in_cache / (2 * depth_ + 1), depth_ == 1 ? least_rows : 0);
    if (widest < std::min(across.extent, std::max(8 * depth_, least_rows))) return false;
    Index columns =
        std::min(divide_up(across.extent, widest), std::max<Index>(across.extent / narrowest, 1));
    const Index longest = along.extent / narrowest;
    if (longest == 0) return false;
    if (columns * longest < threads) columns = divide_up(threads, longest);
    if (columns > 1 && across.extent / columns < narrowest) return false;
    Index pieces = 1;
    while (columns * pieces % threads != 0 && columns * pieces < 4 * threads) ++pieces;
    if (pieces > longest) return false;
    across.cuts = columns > 1 ? columns : 0;
    along.cuts = pieces > 1 || must_wrap ? pieces : 0;
    // Rows follow each other in memory, and planes do not.
    stride_ = divide_up(wave_ == 0 ? least_cells : least_cells / 4,
                        row_cells_ * (across.extent / columns));
    return true;
}

std::vector<Tiling::Tile> Tiling::tiles(int phase) const {
    const auto count = [&](std::size_t axis, bool is_wedge) {
        return std::max<Index>(axes_[axis].cuts, is_wedge ? 0 : 1);
    };
    std::vector<Tile> all;
    for (const bool in_z : {false, true})
        for (const bool in_y : {false, true}) {
            if ((in_y ? 1 : 0) + (in_z ? 1 : 0) != phase) continue;
            for (Index z = 0; z < count(1, in_z); ++z)
                for (Index y = 0; y < count(0, in_y); ++y) all.push_back({{y, z}, {in_y, in_z}});
        }
    return all;
}

/// An axis that is cut is taken as a ring, also where it does not wrap: the wedge at its ends then
/// gives a thread as much to do as the others.
Tiling::Span Tiling::span_of(const Tile& tile, std::size_t axis, Index stage) const {
    const auto [extent, cuts] = axes_[axis];
    if (cuts == 0) return {0, extent};
    const Index low = tile.place[axis] * extent / cuts;
    if (tile.is_wedge[axis]) return {low - stage, low + stage};
    return {low + stage, (tile.place[axis] + 1) * extent / cuts - stage};
}

std::vector<Tiling::Span> Tiling::wrapped(const Span& span, std::size_t axis) const {
    const Index extent = axes_[axis].extent;
    std::vector<Span> parts{{span.begin + extent, std::min<Index>(span.end, 0) + extent},
                            {std::max<Index>(span.begin, 0), span.end}};
    std::erase_if(parts, [](const Span& part) { return part.begin >= part.end; });
    return parts;
}

std::vector<StageRows> Tiling::work_of(const Tile& tile) const {
    const Index stages = 2 * depth_;
    std::vector<StageRows> work;
    const Index last = span_of(tile, wave_, stages - 1).end + stages - 1;
    for (Index front = span_of(tile, wave_, 0).begin; front < last; front += stride_)
        for (Index stage = 0; stage < stages; ++stage) {
            std::array spans{span_of(tile, 0, stage), span_of(tile, 1, stage)};
            auto& [begin, end] = spans[wave_];
            begin = std::max(begin, front - stage);
            end = std::min(end, front + stride_ - stage);
            for (const auto& z : wrapped(spans[1], 1))
                for (const auto& y : wrapped(spans[0], 0))
                    work.push_back({stage, {{0, y.begin, z.begin}, {0, y.end, z.end}}});
        }
    return work;
}

} // namespace quern::portable::flow
