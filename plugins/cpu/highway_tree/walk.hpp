// Neighbouring bodies walk the tree together, and take a cell only if all of their box may
// (Barnes 1990). What they take goes into short lists, which the kernels sum.
#pragma once

#include "cpu/highway_tree/tree.hpp"

namespace quern::highway_tree {

/// One thread's means to sum one group after another.
template <class T> class Walk {
public:
    Walk(const Tree<T>& tree, const Kernels<T>& kernels, T softening_squared)
        : tree_(tree), kernels_(kernels) {
        group_.softening_squared = softening_squared;
    }

    /// The sums for the bodies of a cell. A pile that exceeds a Group gets one sum, of what lies
    /// outside it.
    const Group<T>& sum(std::uint32_t own) {
        const auto bodies = tree_.sorted().of(tree_.cells()[own].node);
        const bool is_pile = bodies.size() > Group<T>::capacity;
        const auto members = bodies.first(is_pile ? 1 : bodies.size());
        seat(members);
        if (!is_pile) {
            for (const auto& body : members) near_.items[near_.count++] = &body;
            drain(near_, kernels_.add_own);
        }
        const auto box = Box<T>::around(members);
        pending_.assign(1, 0);
        while (!pending_.empty()) {
            judge_batch(box, own);
            if (far_.count >= list_size) drain(far_, kernels_.add_cells);
            if (near_.count >= list_size) drain(near_, kernels_.add_bodies);
        }
        drain(far_, kernels_.add_cells);
        drain(near_, kernels_.add_bodies);
        return group_;
    }

    /// How many sources it has summed for all its groups.
    std::size_t work() const { return work_; }

private:
    static constexpr std::size_t batch_size = 64;
    /// A list's cells stay in the first-level cache while each vector of the group passes them.
    static constexpr std::size_t list_size = 128;

    template <class Source, std::size_t Room> struct List {
        std::array<const Source*, list_size + Room + look_ahead> items;
        std::size_t count = 0;
    };

    void seat(std::span<const Body<T>> members) {
        group_.count = members.size();
        for (std::size_t i = 0; i < Group<T>::capacity; ++i) {
            for (int axis = 0; axis < 3; ++axis) {
                group_.position[axis][i] = members[std::min(i, members.size() - 1)].position[axis];
                group_.sums[axis][i] = 0;
            }
        }
    }

    /// Takes or opens the last of the pending cells. No branch depends on the verdict, which cannot
    /// be predicted: a cell is written to every list, and only one of them grows.
    void judge_batch(const Box<T> box, std::uint32_t own) {
        const Cell<T>* const cells = tree_.cells();
        const auto count = std::min(batch_size, pending_.size());
        const auto rest = pending_.size() - count;
        std::array<std::uint32_t, batch_size> refused; // NOLINT(*-member-init)
        std::size_t refusals = 0;
        std::size_t taken = far_.count;
        for (const auto index : std::span(pending_).subspan(rest)) {
            if (index == own) continue;
            const auto& cell = cells[index];
            const std::size_t is_far = doubled_gap_squared(box, cell.position) > cell.reach ? 1 : 0;
            far_.items[taken] = &cell;
            taken += is_far;
            refused[refusals] = index;
            refusals += 1 - is_far;
        }
        far_.count = taken;
        pending_.resize(rest + 2 * refusals);
        open(std::span(refused).first(refusals), rest);
    }

    void open(std::span<const std::uint32_t> refused, std::size_t waiting) {
        const Cell<T>* const cells = tree_.cells();
        const Body<T>* const bodies = tree_.sorted().bodies;
        std::uint32_t* const pending = pending_.data();
        std::array<const Node*, batch_size> leaves; // NOLINT(*-member-init)
        std::size_t leaf_count = 0;
        for (const auto index : refused) {
            const Node& node = cells[index].node;
            const std::size_t is_leaf = node.halves == 0 ? 1 : 0;
            pending[waiting] = node.halves;
            pending[waiting + 1] = node.halves + 1;
            waiting += 2 - 2 * is_leaf;
            leaves[leaf_count] = &node;
            leaf_count += is_leaf;
        }
        pending_.resize(waiting);
        // A larger leaf is a point, which is never refused.
        std::size_t listed = near_.count;
        for (const Node* leaf : std::span(leaves).first(leaf_count)) {
            for (std::size_t i = 0; i < leaf_size; ++i)
                near_.items[listed + i] = bodies + leaf->first + i;
            listed += leaf->count;
        }
        near_.count = listed;
    }

    static T doubled_gap_squared(const Box<T>& box, const T* point) {
        T sum = 0;
        for (int axis = 0; axis < 3; ++axis) {
            const T outside = std::max(box.low[axis] - point[axis], point[axis] - box.high[axis]);
            const T doubled = outside + std::abs(outside);
            sum += doubled * doubled;
        }
        return sum;
    }

    template <class Sources, class Kernel> void drain(Sources& list, Kernel kernel) {
        if (list.count == 0) return;
        std::fill_n(list.items.begin() + list.count, look_ahead, list.items[0]);
        kernel(group_, list.items.data(), list.count);
        work_ += std::exchange(list.count, 0);
    }

    Group<T> group_{};
    const Tree<T>& tree_;
    Kernels<T> kernels_;
    std::vector<std::uint32_t> pending_;
    List<Cell<T>, batch_size> far_{};
    List<Body<T>, batch_size * leaf_size> near_{};
    std::size_t work_ = 0;
};

} // namespace quern::highway_tree
