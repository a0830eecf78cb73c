#pragma once

#include "cpu/highway_tree/moments.hpp"

#include <optional>

namespace quern::highway_tree {

/// The cells over bodies that it sorts. Cell 0 is the root. Nothing in it depends on the threads.
template <class T> class Tree {
public:
    Tree(const SortedBodies<T>& sorted, std::uint32_t count, double theta, const Call& call)
        : sorted_(sorted), theta_(theta) {
        const auto trunk = grow_trunk(sorted, count, call);
        std::vector<Branch> branches;
        for (std::uint32_t i = 0; i < trunk.size(); ++i)
            if (trunk[i].halves == 0) branches.push_back({.root = i});
        call.host().parallel_for(std::ssize(branches), [&](Index i) {
            if (i % 64 == 63) call.report(0);
            branches[i].nodes = grow_branch(sorted, trunk[branches[i].root]);
        });

        auto total = static_cast<std::uint32_t>(trunk.size());
        for (auto& branch : branches) {
            branch.shift = total - 1;
            total += static_cast<std::uint32_t>(branch.nodes.size()) - 1;
        }
        cells_ = memory_.emplace(call.device(), total * sizeof(Cell<T>)).template data<Cell<T>>();

        std::vector<Moments<T>> moments(trunk.size());
        call.host().parallel_for(std::ssize(branches), [&](Index i) {
            if (i % 64 == 63) call.report(0);
            moments[branches[i].root] = weigh(branches[i]);
        });
        for (auto i = trunk.size(); i-- > 0;) {
            if (trunk[i].halves == 0) continue;
            moments[i] = {moments[trunk[i].halves], moments[trunk[i].halves + 1]};
            cells_[i] = moments[i].cell(trunk[i], theta);
        }
    }

    const Cell<T>* cells() const { return cells_; }
    const SortedBodies<T>& sorted() const { return sorted_; }

    /// The largest cells that fit a Group, and larger piles at one point, in the bodies' order.
    std::vector<std::uint32_t> groups() const {
        std::vector<std::uint32_t> found;
        for (std::vector<std::uint32_t> pending{0}; !pending.empty();) {
            const auto index = pending.back();
            pending.pop_back();
            if (const auto& node = cells_[index].node;
                node.count <= Group<T>::capacity || node.halves == 0)
                found.push_back(index);
            else
                pending.insert(pending.end(), {node.halves + 1, node.halves});
        }
        return found;
    }

private:
    struct Branch {
        /// The cell of its first node. Each other node's is its own index plus `shift`.
        std::uint32_t root = 0;
        std::uint32_t shift = 0;
        std::vector<Node> nodes{};
    };

    Moments<T> weigh(const Branch& branch) const {
        std::vector<Moments<T>> moments(branch.nodes.size());
        for (auto i = moments.size(); i-- > 0;) {
            Node node = branch.nodes[i];
            if (node.halves == 0) {
                moments[i] = Moments<T>(sorted_.of(node));
            } else {
                moments[i] = {moments[node.halves], moments[node.halves + 1]};
                node.halves += branch.shift;
            }
            cells_[i == 0 ? branch.root : branch.shift + i] = moments[i].cell(node, theta_);
        }
        return moments[0];
    }

    SortedBodies<T> sorted_;
    double theta_;
    std::optional<Scratch> memory_;
    Cell<T>* cells_ = nullptr;
};

} // namespace quern::highway_tree
