// The binary radix tree over the sorted bodies, with all its cells found at once (Karras,
// "Maximizing parallelism in the construction of BVHs, octrees, and k-d trees", 2012). Three of its
// levels make one of an octree. Cells are stored depth first, so a walk needs no stack.
#pragma once

#include "nbody/kernels/tree/morton_order.hpp"

namespace quern::nbody::kernels::tree {

/// A cell's link is a line of four: its bodies' range, the first cell that is not within it, and
/// whether its terms need care. An open cell leads to the one after it.
inline constexpr int link_width = 4;
inline constexpr int first_lane = 0;
inline constexpr int end_lane = 1;
inline constexpr int next_lane = 2;
inline constexpr int care_lane = 3;

/// A tally holds a number of cells in its low half, and one of flocks in its high half. A flock is
/// the bodies that walk the tree together: the largest cell that a group of threads can hold.
inline constexpr int tally_bits = 32;
inline constexpr std::int64_t tally_mask = (std::int64_t{1} << tally_bits) - 1;

template <class T> struct SortedBodies {
    In<T> bodies;

    Int count() const { return bodies.size() / body_width; }

    /// Bodies at one point part by their places, below all others, so a pile is a balanced tree.
    Expr<int> level(const Int& i, const Int& j) const {
        const auto apart =
            parting_level(point_of(body_at(bodies, i)), point_of(body_at(bodies, j)));
        return select(apart > 0, apart, -cast<int>(leading_zeros(cast<std::uint32_t>(i ^ j))));
    }

    /// How many bodies, from `start` on in the direction `sign`, share a cell below that level. It
    /// looks at no more than `most`, in steps that double and then halve.
    Int run_length(const Int& start, int sign, const Expr<int>& above, const Int& most) const {
        Var<Int> known = 1;
        Var<Int> limit = most;
        loop_while([&] { return known < limit; },
                   [&] {
                       const Int guess = known + min(known, (limit - known + 1) >> 1);
                       const auto is_within = level(start, start + sign * (guess - 1)) < above;
                       known = select(is_within, guess, known);
                       limit = select(is_within, limit, guess - 1);
                   });
        return known;
    }

    /// Calls `visit(size, parent's size)` for the cells that start at a body, from the largest
    /// down, while the parent has more than `fewest` bodies. `enough` stands for any larger parent.
    template <class Visit>
    void descend(const Int& first, const Int& fewest, const Int& enough, const Visit& visit) const {
        const Int before = max(first - 1, 0);
        Var<int> above = select(first == 0, top_level, level(before, first));
        const Int others =
            select(first == 0, enough, run_length(before, -1, above, min(first, enough)));
        Var<Int> size = run_length(first, 1, above, count() - first);
        Var<Int> parent = min(others, enough) + min(size, enough);
        loop_while([&] { return parent > fewest; },
                   [&] {
                       visit(Int(size), Int(parent));
                       parent = size;
                       when(size > fewest, [&] {
                           size = run_length(first, 1, level(first, first + size - 1), size);
                       });
                   });
    }
};

/// Runs twice over the bodies. First, with no `links`, it tallies what starts at each. Then
/// `tallies` holds the running sums, and it writes the links and each flock's range.
template <class T> auto link_cells(int threads) {
    const auto function = [](const In<T>& bodies, const Int& leaf_size, const Int& flock_size,
                             const InOut<std::int64_t>& tallies, const Out<int>& links,
                             const Out<int>& flocks) {
        const SortedBodies<T> sorted{bodies};
        const Int first = global_id();
        const auto is_writing = links.size() > 0;
        const auto sum_before = [&](const Int& body) {
            return select(body > 0, tallies[max(body - 1, 0)], 0);
        };
        when(first < sorted.count(), [&] {
            Var<std::int64_t> tally;
            Var<bool> has_work = true;
            when(is_writing, [&] {
                tally = sum_before(first);
                has_work = tally != tallies[first];
            });
            const auto add_cell = [&](const Int& end) {
                when(is_writing, [&] {
                    links.line(Int(tally & tally_mask) * link_width, link_width) =
                        make_line<int>({cast<int>(first), cast<int>(end),
                                        cast<int>(sum_before(end) & tally_mask), 0});
                });
                tally += 1;
            };
            const auto add_flock = [&](const Int& end) {
                when(is_writing, [&] {
                    flocks.line(2 * Int(tally >> tally_bits), 2) =
                        make_line<int>({cast<int>(first), cast<int>(end)});
                });
                tally += tally_mask + 1;
            };
            when(has_work, [&] {
                sorted.descend(first, min(leaf_size, flock_size), max(leaf_size, flock_size),
                               [&](const Int& size, const Int& parent) {
                                   when(parent > leaf_size, [&] { add_cell(first + size); });
                                   when(parent > flock_size && size <= flock_size,
                                        [&] { add_flock(first + size); });
                               });
            });
            when(!is_writing, [&] { tallies[first] = tally; });
        });
    };
    return Kernel("tree_link", {.group = {threads}}, function);
}

} // namespace quern::nbody::kernels::tree
