// How `cpu` cuts several steps of a block into tiles that stay in a cache.
//
// A step has two stages, the sweep and the links, and a cell's stage needs the one before in the
// cells around it. So y and z are each cut into pieces that lose a cell at both ends with every
// stage, and into the wedges that open between those (split tiling: Grosser et al. 2013, GPGPU-6).
// A tile is one of either on each axis. Those with equally many wedges do not touch each other's
// data, and make up a phase. A wave runs through each tile, with every stage a cell behind the
// last.
#pragma once

#include <quern/lbm/velocity_set.hpp>

#include <vector>

namespace quern::portable::flow {

/// Whole rows, in one stage. Even stages sweep.
struct StageRows {
    Index stage;
    /// Its range in x means nothing.
    lbm::Region region;
};

class Tiling {
public:
    struct Means {
        Index threads;
        /// What a thread may keep in use.
        Index cache_bytes;
    };

    /// On y, and on z: which piece or wedge.
    struct Tile {
        std::array<Index, 2> place;
        std::array<bool, 2> is_wedge;
    };
    static constexpr int phases = 3;

    Tiling(const lbm::Cell& cells, unsigned periodic, Index cell_bytes, const Means& means);

    /// The most steps in a pass.
    Index depth() const { return depth_; }
    std::vector<Tile> tiles(int phase) const;
    /// In the order in which it must be done.
    std::vector<StageRows> work_of(const Tile& tile) const;

private:
    struct Axis {
        Index extent;
        /// With none it is whole in every stage.
        Index cuts = 0;
    };
    struct Span {
        Index begin;
        Index end;
    };

    bool cut(Index rows_in_cache, Index threads, bool must_wrap);
    Span span_of(const Tile& tile, std::size_t axis, Index stage) const;
    std::vector<Span> wrapped(const Span& span, std::size_t axis) const;

    std::array<Axis, 2> axes_;
    /// The axis along which the wave runs, and how far it goes at a time.
    std::size_t wave_;
    Index stride_ = 1;
    Index row_cells_;
    Index depth_;
};

} // namespace quern::portable::flow
