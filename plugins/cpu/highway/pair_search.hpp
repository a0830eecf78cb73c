// Walks a tree of paths against itself (Gray and Moore, NIPS 2000), and keeps the first pairs.
#pragma once

#include "cpu/highway/path_tree.hpp"

#include <quern/call.hpp>

#include <cmath>
#include <mutex>

namespace quern::highway {

struct Approach {
    double distance;
    double fraction;
};

template <class T> Approach nearest_approach(const Path<T>& a, const Path<T>& b) {
    std::array<double, 3> start;
    std::array<double, 3> way;
    double closing = 0;
    double way_squared = 0;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        start[axis] = double{b.of[axis]} - a.of[axis];
        way[axis] = double{b.of[Path<T>::end + axis]} - a.of[Path<T>::end + axis] - start[axis];
        closing -= start[axis] * way[axis];
        way_squared += way[axis] * way[axis];
    }
    const double ratio = closing / way_squared;
    const double fraction = ratio > 0 ? std::min(ratio, 1.0) : 0;
    double squared = 0;
    for (std::size_t axis = 0; axis < 3; ++axis)
        squared += std::pow(start[axis] + fraction * way[axis], 2);
    return {std::sqrt(squared), fraction};
}

/// The lowest of the keys that threads hand in, which is the same in whatever order they do. A
/// pair's key is i·2³² + j.
class FirstPairs {
public:
    explicit FirstPairs(std::size_t most) : most_(most) {}

    /// No key from this one on is among them.
    std::uint64_t limit() const { return limit_.load(std::memory_order_relaxed); }

    void add(std::span<const std::uint64_t> keys) {
        if (keys.empty()) return;
        const std::scoped_lock lock(mutex_);
        keys_.insert(keys_.end(), keys.begin(), keys.end());
        if (keys_.size() > most_ + most_ / 2) drop_the_last();
    }

    std::vector<std::uint64_t> take_in_order() {
        if (keys_.size() > most_) drop_the_last();
        std::ranges::sort(keys_);
        return std::move(keys_);
    }

private:
    void drop_the_last() {
        std::ranges::nth_element(keys_, keys_.begin() + static_cast<Index>(most_));
        limit_ = std::min(limit(), keys_[most_]);
        keys_.resize(most_);
    }

    std::size_t most_;
    std::atomic<std::uint64_t> limit_ = std::numeric_limits<std::uint64_t>::max();
    std::mutex mutex_;
    std::vector<std::uint64_t> keys_;
};

/// One thread's task, which ends with `hand_in`.
template <class T> class PairSearch {
public:
    PairSearch(const Call& call, FirstPairs& first, double progress)
        : call_(call), first_(first), progress_(progress) {}

    void within(const PathNode<T>& node) {
        if (is_too_late(node.low, node.low)) return;
        if (node.children) {
            const auto& [early, late] = in_order(node);
            within(early);
            between(early, late);
            within(late);
            return;
        }
        for (std::size_t k = 1; k < node.paths.size(); ++k)
            among(node.paths[k], node.paths.first(k));
    }

    void between(const PathNode<T>& a, const PathNode<T>& b) {
        if (!may_meet(a.low, a.high, b.low, b.high) || is_too_late(a.low, b.low)) return;
        const auto& larger = a.size < b.size ? b : a;
        const auto& other = a.size < b.size ? a : b;
        if (larger.children) {
            const auto& [early, late] = in_order(larger);
            between(early, other);
            between(late, other);
        } else {
            for (const auto& path : larger.paths) against(path, other);
        }
    }

    void against(const Path<T>& path, const PathNode<T>& node) {
        if (may_meet(path, path, node.low, node.high) && !is_too_late(path, node.low))
            enter(path, node);
    }

    void hand_in() {
        first_.add(std::span(found_).first(std::exchange(found_count_, 0)));
        call_.report(progress_);
    }

private:
    /// Low indices go first, so that the limit falls soon.
    static std::pair<const PathNode<T>&, const PathNode<T>&> in_order(const PathNode<T>& node) {
        const auto& children = *node.children;
        const std::size_t early = children[0].low.index() < children[1].low.index() ? 0 : 1;
        return {children[early], children[1 - early]};
    }

    bool is_too_late(const Path<T>& low_a, const Path<T>& low_b) {
        if (++visits_ % (1U << 16U) == 0) call_.report(progress_);
        return key_of(low_a, low_b) >= first_.limit();
    }

    static std::uint64_t key_of(const Path<T>& a, const Path<T>& b) {
        return std::min(a.index(), b.index()) << 32U | std::max(a.index(), b.index());
    }

    void enter(const Path<T>& path, const PathNode<T>& node) {
        if (!node.children) return among(path, node.paths);
        for (const auto& child : *node.children) against(path, child);
    }

    void among(const Path<T>& path, std::span<const Path<T>> others) {
        for (const auto& other : others)
            if (may_meet(path, path, other, other)) test(path, other);
    }

    void test(const Path<T>& a, const Path<T>& b) {
        const double reach = double{a.of[Path<T>::reach]} + b.of[Path<T>::reach];
        if (key_of(a, b) >= first_.limit() || !(nearest_approach(a, b).distance <= reach)) return;
        found_[found_count_++] = key_of(a, b);
        if (found_count_ == found_.size()) hand_in();
    }

    const Call& call_;
    FirstPairs& first_;
    double progress_;
    std::uint32_t visits_ = 0;
    std::size_t found_count_ = 0;
    std::array<std::uint64_t, 512> found_{};
};

} // namespace quern::highway
