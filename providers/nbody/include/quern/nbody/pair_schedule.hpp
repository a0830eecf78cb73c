// For providers: how the pairs of a direct sum are dealt out, the targets to launches and blocks,
// and the sources to slices and tiles. A first pass sums each block over each slice, and a second
// adds those parts in a fixed order.
#pragma once

#include <quern/call.hpp>
#include <quern/device_info.hpp>
#include <quern/nbody/tiling.hpp>

namespace quern::nbody {

/// It serves the targets from `first` to `end`, and its groups are `blocks` x `slices`.
struct PairLaunch {
    Index first;
    Index end;
    Index blocks;
    Index slices;
    Index slice_length;

    Index targets() const { return end - first; }
};

/// What the passes leave for each other, in elements for each component.
struct PairWorkspace {
    /// Each slice's sum for each target.
    Index parts = 0;
    /// In a mutual sum, what each block does to its own and each later body.
    Index reactions = 0;
    /// The reactions of earlier launches, as compensated sums.
    Index pending = 0;
};

/// Keeps the host one launch ahead of the device: it is never idle, and progress is true.
class Throttle {
public:
    explicit Throttle(const Call& call) : device_(call.device()) {}
    Throttle(const Throttle&) = delete;
    Throttle& operator=(const Throttle&) = delete;
    ~Throttle() { forget(); }

    void wait_for_all_but_the_last_launch() {
        if (previous_) device_.context.wait(previous_);
        forget();
        previous_ = device_.context.record(device_.queue);
    }

private:
    void forget() {
        if (previous_) device_.context.destroy_event(std::exchange(previous_, nullptr));
    }

    LentDevice device_;
    EventHandle previous_ = nullptr;
};

class PairSchedule {
public:
    /// There is at least one body.
    PairSchedule(const DeviceInfo& device, DType dtype, Index count, const Tiling& tiling)
        : PairSchedule(device, dtype, count, count, tiling) {}

    /// For `count` targets, and sources that are other bodies unless the tiling is mutual.
    PairSchedule(const DeviceInfo& device, DType dtype, Index count, Index sources,
                 const Tiling& tiling)
        : count_(count), sources_(sources), units_(device.compute_units),
          adding_group_size_(nbody::adding_group_size(device)),
          tiling_(tiling.fitted_to(device, dtype)) {
        const Index limit = group_limit(device);
        // Either rule keeps a launch under a second, so that a stop is prompt and a display's
        // watchdog stays quiet. The first gives each compute unit 1 MiB of reactions.
        const Index blocks = tiling_.is_mutual
                                 ? (units_ << 20) / count / static_cast<Index>(3 * dtype.size())
                                 : (units_ << 26) / sources / tiling_.block();
        // Both passes stay within the limit on groups.
        blocks_ = std::max<Index>(std::min(blocks, limit / 4 / tiling_.bodies), 1);
        most_groups_ = std::max<Index>(limit / 4, 1);
        shortest_slice_ = device.kind == DeviceKind::gpu ? 16 : tiling_.tile();

        for (Index first = 0; first < count;) {
            const auto launch = launch_from(first);
            workspace_.parts = std::max(workspace_.parts, launch.slices * launch.targets());
            if (tiling_.is_mutual) {
                workspace_.reactions = std::max(workspace_.reactions, launch.blocks * count);
                workspace_.pending = first > 0 ? 2 * count : 0;
            }
            is_whole_at_once_ = is_whole_at_once_ && !tiling_.is_mutual && launch.slices == 1;
            first = launch.end;
        }
    }

    const Tiling& tiling() const { return tiling_; }
    std::uint32_t adding_group_size() const { return adding_group_size_; }
    const PairWorkspace& workspace() const { return workspace_; }
    /// Whether the first pass leaves nothing to add.
    bool is_whole_at_once() const { return is_whole_at_once_; }
    /// The bodies that a launch's second pass goes over, from its first target on.
    Index added_bodies(const PairLaunch& launch) const {
        return (tiling_.is_mutual ? count_ : launch.end) - launch.first;
    }

    /// `first` is 0, or the end of the launch before.
    PairLaunch launch_from(Index first) const {
        const Index block = tiling_.block();
        const Index end = std::min(count_, first + blocks_ * block);
        const Index blocks = divide_up(end - first, block);
        const Index sources = tiling_.is_mutual ? count_ - first : sources_;
        const Index length =
            tiling_.is_mutual ? mutual_slice_length(blocks, sources) : slice_length(blocks);
        return {first, end, blocks, divide_up(sources, length), length};
    }

    /// Calls `queue(launch)` for each launch, and reports progress between them.
    template <class Function> void run(const Call& call, const Function& queue) const {
        Throttle throttle(call);
        for (auto launch = launch_from(0);; launch = launch_from(launch.end)) {
            queue(launch);
            if (launch.end == count_) return;
            throttle.wait_for_all_but_the_last_launch();
            const double left = 1 - static_cast<double>(launch.first) / static_cast<double>(count_);
            call.report(1 - (tiling_.is_mutual ? left * left : left));
        }
    }

private:
    /// Many groups even out the load, but each has parts to write.
    Index slice_length(Index blocks) const {
        const Index slices = std::max<Index>(std::min(8 * units_, most_groups_) / blocks, 1);
        return std::max(divide_up(sources_, slices), shortest_slice_);
    }

    /// The two costs balance where the length goes with the root of a unit's work. A slice has few
    /// enough tiles to be summed without compensation.
    Index mutual_slice_length(Index blocks, Index sources) const {
        const Index work = blocks * sources - tiling_.block() * blocks * (blocks - 1) / 2;
        const double best = 5 * std::sqrt(static_cast<double>(work) / static_cast<double>(units_));
        const Index tile = tiling_.tile();
        const auto tiles = std::clamp<Index>((std::llround(best) + tile / 2) / tile, 1, 32);
        return tile * std::max(tiles, divide_up(work, most_groups_ * tile));
    }

    Index count_;
    Index sources_;
    Index units_;
    std::uint32_t adding_group_size_;
    Tiling tiling_;
    Index blocks_ = 1;
    Index most_groups_ = 1;
    Index shortest_slice_ = 1;
    PairWorkspace workspace_;
    bool is_whole_at_once_ = true;
};

} // namespace quern::nbody
