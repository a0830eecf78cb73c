// The shape of the tree. A node is the least box round its bodies, and is halved across its longest
// side. No grid or key limits the depth, so the tree follows the bodies to any scale.
#pragma once

#include "cpu/highway_tree/kernels.hpp"

#include <quern/call.hpp>

#include <array>
#include <bit>
#include <numeric>

namespace quern::highway_tree {

/// Only bodies at one point make a larger leaf.
inline constexpr std::uint32_t leaf_size = 8;

template <class T> struct Box {
    std::array<T, 3> low;
    std::array<T, 3> high;

    static Box around(std::span<const Body<T>> bodies) {
        // With the mass as a fourth axis, the compiler takes whole vectors.
        using Four = std::array<T, 4>;
        auto low = std::bit_cast<Four>(bodies.front());
        auto high = low;
        for (const auto& body : bodies) {
            const auto four = std::bit_cast<Four>(body);
            for (int i = 0; i < 4; ++i) {
                low[i] = low[i] < four[i] ? low[i] : four[i];
                high[i] = high[i] > four[i] ? high[i] : four[i];
            }
        }
        return {{low[0], low[1], low[2]}, {high[0], high[1], high[2]}};
    }

    double side(int axis) const { return double{high[axis]} - low[axis]; }
    int longest_axis() const {
        const int axis = side(1) > side(0) ? 1 : 0;
        return side(2) > side(axis) ? 2 : axis;
    }
    bool is_point() const { return low == high; }
};

/// The bodies, which halving brings into the tree's order, and the row that each came from.
template <class T> struct SortedBodies {
    Body<T>* bodies;
    std::uint32_t* rows;

    std::span<const Body<T>> of(const Node& node) const {
        return {bodies + node.first, node.count};
    }

    /// Moves the lower half to the front and returns its size, or 0 if the node is a leaf.
    std::uint32_t halve(const Node& node, std::uint32_t largest_leaf) const {
        if (node.count <= largest_leaf) return 0;
        const auto box = Box<T>::around(of(node));
        if (box.is_point()) return 0;
        const int axis = box.longest_axis();
        const T middle = std::midpoint(box.low[axis], box.high[axis]);
        const T limit = middle > box.low[axis] ? middle : box.high[axis];
        Body<T>* const body = bodies + node.first;
        std::uint32_t* const row = rows + node.first;
        const std::size_t count = node.count;
        // Swapping every body costs less than guessing wrong for every other one.
        std::size_t lower = 0;
        for (std::size_t i = 0; i < count; ++i) {
            const bool is_lower = body[i].position[axis] < limit;
            std::swap(body[i], body[lower]);
            std::swap(row[i], row[lower]);
            lower += is_lower ? 1 : 0;
        }
        return static_cast<std::uint32_t>(lower);
    }
};

inline void add_halves(std::vector<Node>& nodes, std::size_t index, std::uint32_t lower) {
    if (lower == 0) return;
    nodes[index].halves = static_cast<std::uint32_t>(nodes.size());
    const Node whole = nodes[index];
    nodes.push_back({whole.first, lower});
    nodes.push_back({whole.first + lower, whole.count - lower});
}

/// The top of the tree, a level at a time on all threads, down to branches of a few thousand
/// bodies. Halves come after their whole.
template <class T>
std::vector<Node> grow_trunk(const SortedBodies<T>& sorted, std::uint32_t count, const Call& call) {
    constexpr std::uint32_t branch_size = 2048;
    std::vector<Node> nodes{{0, count}};
    for (std::size_t level = 0; level < nodes.size();) {
        call.report(0);
        std::vector<std::uint32_t> lower(nodes.size() - level);
        call.host().parallel_for(std::ssize(lower), [&](Index i) {
            lower[i] = sorted.halve(nodes[level + i], branch_size);
        });
        for (const auto size : lower) add_halves(nodes, level++, size);
    }
    return nodes;
}

/// A leaf of the trunk, and all its descendants.
template <class T> std::vector<Node> grow_branch(const SortedBodies<T>& sorted, const Node& root) {
    std::vector<Node> nodes{root};
    for (std::size_t i = 0; i < nodes.size(); ++i)
        add_halves(nodes, i, sorted.halve(nodes[i], leaf_size));
    nodes.shrink_to_fit();
    return nodes;
}

} // namespace quern::highway_tree
