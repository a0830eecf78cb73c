#pragma once

#include "nbody/kernels/path_order.hpp"
#include "nbody/kernels/path_tree.hpp"
#include "portable/dense/kernel_shelf.hpp"

#include <quern/provider.hpp>

namespace quern::portable {

template <class T> struct ClosePairKernels {
    decltype(nbody::kernels::sample_paths<T>()) sample = nbody::kernels::sample_paths<T>();
    decltype(nbody::kernels::make_path_keys<T>()) make_keys = nbody::kernels::make_path_keys<T>();
    decltype(nbody::kernels::build_path_level<T>()) build = nbody::kernels::build_path_level<T>();
    decltype(nbody::kernels::find_close_paths<T>()) find = nbody::kernels::find_close_paths<T>();
    decltype(nbody::kernels::describe_close_paths<T>()) describe =
        nbody::kernels::describe_close_paths<T>();
};

/// One run of nbody.close_pairs, for two bodies or more.
template <class T> class ClosePairSearch {
public:
    ClosePairSearch(const Call& call, const ClosePairKernels<T>& kernels, Index most)
        : call_(call), kernels_(kernels), count_(call.input(3).size()),
          most_(std::min(most, count_ * (count_ - 1) / 2)) {}

    void run() {
        build_tree();
        const Index found = find_enough();
        const Index kept = std::min(found, most_);
        allocate_close_pairs(call_, kept);
        if (kept == 0) return;
        const auto order = call_.scratch(found * sizeof(Index));
        sort_rows(*keys_, i64, 1, found, order);
        launch_on_paths(kernels_.describe, kept, *keys_, order, call_.output(0), call_.output(1),
                        call_.output(2));
    }

    static void allocate_close_pairs(const Call& call, Index count) {
        call.allocate_output(0, {count, 2});
        call.allocate_output(1, {count});
        call.allocate_output(2, {count});
    }

private:
    template <class Kernel, class... Rest>
    void launch_on_paths(const Kernel& kernel, Index threads, const Rest&... rest) const {
        kernel.over(threads).on(call_)(call_.input(0), call_.input(1), call_.input(2),
                                       call_.input(3), rest...);
    }

    /// Gives the positions that sort integers, and sorts other numbers themselves.
    void sort_rows(const Scratch& rows, DType dtype, Index row_count, Index length,
                   const Scratch& result) const {
        const std::array<Index, 3> shape{row_count, length, 1};
        const std::array<Index, 3> strides{length, 1, 1};
        const auto& place = call_.input(0).raw().view;
        const auto operand = [&](const Scratch& scratch) {
            return quern_operand{.kind = QUERN_OPERAND_TENSOR,
                                 .view = {scratch.memory(), place.accelerator, place.device_index,
                                          3, dtype.raw(), shape.data(), strides.data(), 0}};
        };
        call_.host().invoke(call_.device(), "tensor.sort", {operand(rows)}, {operand(result)},
                            {{"positions", dtype == i64}});
    }

    void order_paths(const Scratch& order) const {
        using namespace nbody::kernels;
        const Index spacing =
            std::max(std::clamp<Index>(count_ / 512, 1, 16), (count_ >> rank_bits) + 1);
        const Shape shape{sample_rows, count_ / spacing};
        const auto sample = call_.scratch(element_count(shape) * sizeof(T));
        const auto sorted = call_.scratch(sample.bytes());
        const auto keys = call_.scratch(order.bytes());
        launch_on_paths(kernels_.sample, shape[1], spacing, view(sample, dtype_of<T>, shape));
        sort_rows(sample, dtype_of<T>, shape[0], shape[1], sorted);
        launch_on_paths(kernels_.make_keys, count_, view(sorted, dtype_of<T>, shape), keys);
        sort_rows(keys, i64, 1, count_, order);
    }

    void build_tree() {
        using namespace nbody::kernels;
        const auto order = call_.scratch(count_ * sizeof(Index));
        order_paths(order);
        // The search begins at the second of a level's nodes, so the top has no need of a root.
        std::vector sizes{count_};
        std::vector<Index> offsets{0, count_};
        while (sizes.back() > path_tree_fan) {
            sizes.push_back(divide_up(sizes.back(), path_tree_fan));
            offsets.push_back(offsets.back() + 2 * sizes.back());
        }
        corners_ =
            std::make_unique<Scratch>(call_.device(), offsets.back() * path_width * sizeof(T));
        firsts_ = std::make_unique<Scratch>(call_.device(), offsets.back() * sizeof(std::int32_t));
        for (std::size_t level = 0; level < sizes.size(); ++level)
            launch_on_paths(kernels_.build, sizes[level], order, offsets[level > 0 ? level - 1 : 0],
                            offsets[level], sizes[level], *corners_, *firsts_);
    }

    /// The number of pairs whose first body is below `end`, or any above the room for keys.
    Index find(Index end) const {
        call_.report(0.5);
        std::uint32_t found = 0;
        const auto counter = call_.scratch(sizeof found);
        call_.context().upload(call_.queue(), counter.memory(), 0, &found, sizeof found);
        kernels_.find.over(count_).on(call_)(*corners_, *firsts_, count_, end, counter, *keys_);
        call_.context().download(call_.queue(), &found, counter.memory(), 0, sizeof found);
        return found;
    }

    /// Leaves all keys, or a run from the first on that has at least `most`, and counts them.
    Index find_enough() {
        const Index ample = 2 * most_ + count_;
        Index room = 0;
        while (room < ample) {
            room = std::min(std::max(8 * room, count_ + 1024), ample);
            if (constexpr Index limit = Index{1} << 31; room > limit)
                throw InvalidArgument("there are too many close pairs: set `most` below {}",
                                      limit / 4);
            keys_ = std::make_unique<Scratch>(call_.device(), room * sizeof(Index));
            if (const Index found = find(count_); found <= room) return found;
        }
        // A body begins fewer pairs than there are bodies, so some end gives a number that fits.
        for (Index low = 0, high = count_;;) {
            const Index end = (low + high) / 2;
            const Index found = find(end);
            if (found >= most_ && found <= room) return found;
            (found > room ? high : low) = end;
            if (high - low < 2) throw InternalError("the paths changed during the search");
        }
    }

    const Call& call_;
    const ClosePairKernels<T>& kernels_;
    Index count_;
    Index most_;
    std::unique_ptr<Scratch> corners_;
    std::unique_ptr<Scratch> firsts_;
    std::unique_ptr<Scratch> keys_;
};

inline std::unique_ptr<Plan> plan_close_pairs(const Request& request, KernelShelf& shelf) {
    const auto most = request.attribute<Index>("most");
    return visit_real(request.dtype(), [&]<class T>(T) {
        if (request.input(3).size() < 2 || most == 0)
            return make_plan(
                [](const Call& call) { ClosePairSearch<T>::allocate_close_pairs(call, 0); });
        const auto kernels =
            shelf.get(message("close pairs {}", dtype_of<T>), [] { return ClosePairKernels<T>{}; });
        kernels.find.compile(request.context());
        return make_plan([=](const Call& call) { ClosePairSearch<T>(call, kernels, most).run(); });
    });
}

} // namespace quern::portable
