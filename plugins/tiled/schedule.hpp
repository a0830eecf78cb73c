// How the pairs of a direct sum are dealt out: the targets to launches and blocks, and the sources
// to slices.
#pragma once

#include "tiled/kernels.hpp"

#include <quern/device_info.hpp>

namespace quern::tiled {

inline Index divide_up(Index count, Index size) { return (count + size - 1) / size; }

/// The most groups in a launch. The kernels count them in 32 bits.
inline Index group_limit(const DeviceInfo& device) {
    return static_cast<Index>(std::min<std::uint64_t>(device.limits.max_groups[0], 1U << 30));
}

/// Its groups are `blocks` x `slices`.
struct Launch {
    Index first;
    Index end;
    Index blocks;
    Index slices;
    Index slice_length;

    Index targets() const { return end - first; }
};

class Schedule {
public:
    Schedule(const DeviceInfo& device, DType dtype, Index count)
        : count_(count),
          adding_group_size_(std::min(elementwise_group_size, device.limits.max_group_size)) {
        const Index units = device.compute_units;
        const Index limit = group_limit(device);
        const bool is_gpu = device.kind == DeviceKind::gpu;
        tiling_ = is_gpu ? gpu_tilings(dtype)[size_class(units, limit)] : processor_tiling;
        tiling_.group_size = std::min(tiling_.group_size, device.limits.max_group_size);

        // Either rule keeps a launch under a second, so that a stop is prompt and a display's
        // watchdog stays quiet. The first gives each compute unit 1 MiB of reactions.
        const Index blocks = tiling_.is_mutual
                                 ? (units << 20) / count / static_cast<Index>(3 * dtype.size())
                                 : (units << 26) / count / tiling_.block();
        // Both passes stay within the limit on groups.
        blocks_ = std::max<Index>(std::min(blocks, limit / 4 / tiling_.bodies), 1);
        // Many groups even out the load, but each has parts to write.
        groups_ = std::min(units * (tiling_.is_mutual ? 32 : 8), std::max<Index>(limit / 4, 1));
        shortest_slice_ = is_gpu ? 16 : tiling_.tile();
    }

    const Tiling& tiling() const { return tiling_; }
    std::uint32_t adding_group_size() const { return adding_group_size_; }

    /// `first` is 0, or the end of the launch before.
    Launch launch_from(Index first) const {
        const Index block = tiling_.block();
        const Index end = std::min(count_, first + blocks_ * block);
        const Index blocks = divide_up(end - first, block);
        const Index sources = tiling_.is_mutual ? count_ - first : count_;
        Index length =
            std::max(divide_up(sources, std::max<Index>(groups_ / blocks, 1)), shortest_slice_);
        if (tiling_.is_mutual) {
            const Index work = blocks * sources - block * blocks * (blocks - 1) / 2;
            length = divide_up(divide_up(work, groups_), tiling_.tile()) * tiling_.tile();
        }
        return {first, end, blocks, divide_up(sources, length), length};
    }

    /// The share of all pairs that the launches before `first` take.
    double progress(Index first) const {
        const double left = 1 - static_cast<double>(first) / static_cast<double>(count_);
        return 1 - (tiling_.is_mutual ? left * left : left);
    }

private:
    /// Larger tilings are faster once they fill the device. The second pass of a mutual sum goes
    /// over all bodies, which must fit one grid.
    std::size_t size_class(Index units, Index limit) const {
        const auto groups = static_cast<double>(
            divide_up(count_, std::min(Tiling{}.group_size, adding_group_size_)));
        const double squares_per_unit = groups * groups / static_cast<double>(units);
        if (squares_per_unit < 64 || 3 * divide_up(count_, adding_group_size_) > limit) return 0;
        return squares_per_unit < 1024 ? 1 : 2;
    }

    Index count_;
    std::uint32_t adding_group_size_;
    Tiling tiling_;
    Index blocks_ = 1;
    Index groups_ = 1;
    Index shortest_slice_ = 1;
};

} // namespace quern::tiled
