// A k-d tree (Bentley, CACM 18, 1975) over where bodies start, where they end and how far they
// reach. So fast bodies and large ones part from their neighbours, and a common drift costs
// nothing.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <limits>
#include <memory>
#include <span>

namespace quern::highway {

/// A body's straight path, or a corner of a box round several.
template <class T> struct Path {
    /// The first three numbers are the start.
    static constexpr std::size_t reach = 3;
    static constexpr std::size_t end = 4;
    /// The body's index, as a number that has the same order.
    static constexpr std::size_t label = 7;
    using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    static constexpr Bits first_label = std::bit_cast<Bits>(std::numeric_limits<T>::min());

    static T label_of(std::size_t index) {
        return std::bit_cast<T>(static_cast<Bits>(first_label + index));
    }
    std::uint64_t index() const { return std::bit_cast<Bits>(of[label]) - first_label; }

    alignas(16) std::array<T, 8> of;
};

/// Whether two boxes come within reach on all axes at one time, while their sides move evenly.
template <class T>
[[gnu::always_inline]] inline bool may_meet(const Path<T>& low_a, const Path<T>& high_a,
                                            const Path<T>& low_b, const Path<T>& high_b) {
    constexpr auto end = Path<T>::end;
    const T reach = high_a.of[Path<T>::reach] + high_b.of[Path<T>::reach];
    std::array<std::array<T, 2>, 6> gaps;
    T widest = 0;
#pragma GCC unroll 3
    for (std::size_t axis = 0; axis < 3; ++axis) {
        gaps[axis] = {low_b.of[axis] - high_a.of[axis],
                      low_b.of[end + axis] - high_a.of[end + axis]};
        gaps[3 + axis] = {low_a.of[axis] - high_b.of[axis],
                          low_a.of[end + axis] - high_b.of[end + axis]};
    }
#pragma GCC unroll 6
    for (const auto& [before, after] : gaps) widest = std::max(widest, std::min(before, after));
    if (widest > reach) return false;
    T opens = 0;
    T closes = 1;
#pragma GCC unroll 6
    for (const auto& [before, after] : gaps) {
        if (before > reach) opens = std::max(opens, (before - reach) / (before - after));
        if (after > reach) closes = std::min(closes, 1 - (after - reach) / (after - before));
    }
    return opens <= closes + 8 * std::numeric_limits<T>::epsilon();
}

template <class T> struct PathNode {
    static constexpr std::size_t leaf_size = 12;

    Path<T> low;
    Path<T> high;
    std::span<Path<T>> paths;
    std::unique_ptr<std::array<PathNode, 2>> children;
    /// The box's longest side, and which number of a path that is.
    T size = 0;
    std::uint8_t longest = Path<T>::label;
    std::uint8_t depth = 0;

    /// There is at least one path, and all their numbers are finite.
    PathNode(std::span<Path<T>> held, int level)
        : paths(held), depth(static_cast<std::uint8_t>(level)) {
        // Compilers make no vector code of a minimum that might meet a NaN.
        using Numbers [[gnu::vector_size(16)]] = T;
        struct Whole {
            Numbers of[sizeof(Path<T>) / 16];
        };
        auto lowest = std::bit_cast<Whole>(paths[0]);
        auto highest = lowest;
        for (const auto& path : paths) {
#pragma GCC unroll 4
            for (std::size_t k = 0; k < sizeof(Path<T>) / 16; ++k) {
                Numbers numbers;
                std::memcpy(&numbers, &path.of[k * 16 / sizeof(T)], 16);
                lowest.of[k] = lowest.of[k] < numbers ? lowest.of[k] : numbers;
                highest.of[k] = highest.of[k] > numbers ? highest.of[k] : numbers;
            }
        }
        low = std::bit_cast<Path<T>>(lowest);
        high = std::bit_cast<Path<T>>(highest);
        for (std::uint8_t k = 0; k < Path<T>::label; ++k) {
            const T side = high.of[k] - low.of[k];
            longest = side > size ? k : longest;
            size = std::max(size, side);
        }
    }

    /// Gives it two children. It holds at least two paths.
    void split() {
        const auto count = depth < 64 ? partition(dividing_value()) : halve();
        auto parts = std::array{PathNode(paths.first(count), depth + 1),
                                PathNode(paths.subspan(count), depth + 1)};
        children = std::make_unique<std::array<PathNode, 2>>(std::move(parts));
    }

    void split_fully() {
        if (paths.size() <= leaf_size) return;
        split();
        for (auto& child : *children) child.split_fully();
    }

private:
    /// At least the lowest value, and below the highest. A sample's mean halves a cluster with a
    /// wide halo, and the middle sets a few large reaches apart.
    T dividing_value() const {
        T mean = 0;
        for (std::size_t k = 1; k < 16; k += 2)
            mean += paths[k * paths.size() / 16].of[longest] / 8;
        const T lowest = low.of[longest];
        const T highest = high.of[longest];
        if (longest != Path<T>::reach && mean > lowest && mean < highest) return mean;
        const T middle = lowest / 2 + highest / 2;
        return middle > lowest && middle < highest ? middle : lowest;
    }

    /// With no branch, since none could be predicted.
    std::size_t partition(T value) const {
        const std::size_t side = longest;
        Path<T>* lower_end = paths.data();
        for (auto& path : paths) {
            const bool is_lower = path.of[side] <= value;
            std::swap(path, *lower_end);
            lower_end += static_cast<int>(is_lower);
        }
        return static_cast<std::size_t>(lower_end - paths.data());
    }

    /// It bounds the depth.
    std::size_t halve() const {
        std::ranges::nth_element(paths, paths.begin() + std::ssize(paths) / 2, {},
                                 [&](const Path<T>& path) { return path.of[longest]; });
        return paths.size() / 2;
    }
};

} // namespace quern::highway
