// A tree of boxes over paths in their order, and the search of it. Level 0 is the paths, and a node
// of each further level holds four of the one below. The levels follow each other in `corners`,
// where a path takes one slot and a box two. `firsts` has the lowest index of a body in each node,
// at the node's first slot.
#pragma once

#include "nbody/kernels/paths.hpp"

namespace quern::nbody::kernels {

inline constexpr int path_tree_fan = 4;

/// Runs over a level's nodes, whose slots begin at `offset`. Those of the level below begin at
/// `below`.
template <class T> auto build_path_level() {
    return Kernel("build_path_level",
                  [](const In<T, 2>& before, const In<T, 2>& after, const In<T, 1>& reaches,
                     const In<T, 1>& masses, const In<std::int64_t>& order, const Int& below,
                     const Int& offset, const Int& count, const InOut<T>& corners,
                     const InOut<std::int32_t>& firsts) {
                      const auto corner = [&](const Int& slot) {
                          return corners.line(slot * path_width, path_width);
                      };
                      const Int node = global_id();
                      when(node < count && offset == 0, [&] {
                          corner(node) = Paths<T>{before, after, reaches,
                                                  masses}[cast<index_type>(order[node])];
                          firsts[node] = cast<std::int32_t>(order[node]);
                      });
                      when(node < count && offset > 0, [&] {
                          const Int slots = select(below == 0, Int(1), 2);
                          const Int start = below + node * path_tree_fan * slots;
                          Var<Line<T>> low = corner(start);
                          Var<Line<T>> high = corner(start + slots - 1);
                          Var<std::int32_t> first = firsts[start];
                          loop({start + slots, min(start + path_tree_fan * slots, offset), slots},
                               [&](const Int& slot) {
                                   low = min(low, corner(slot));
                                   high = max(high, corner(slot + slots - 1));
                                   first = min(first, firsts[slot]);
                               });
                          corner(offset + 2 * node) = low;
                          corner(offset + 2 * node + 1) = high;
                          firsts[offset + 2 * node] = first;
                      });
                  });
}

/// A place in the tree, which moves through all that comes after one path. It needs no stack.
class PathCursor {
public:
    PathCursor(const Int& count, const Int& path) : count_(count), node_(path) {}

    Expr<bool> is_at_path() const { return shift_ == 0; }
    Int low_slot() const { return offset_ + node_ * slots_of_node(); }
    Int high_slot() const { return low_slot() + slots_of_node() - 1; }

    void descend() {
        shift_ -= 2;
        offset_ -= level_size() * slots_of_node();
        node_ *= path_tree_fan;
    }

    /// To the largest node that begins after this one. If there is none, it leaves the loop.
    void advance() {
        ++node_;
        when(node_ >= level_size(), [] { break_loop(); });
        loop_while([&] { return node_ % path_tree_fan == 0; },
                   [&] {
                       offset_ += level_size() * slots_of_node();
                       shift_ += 2;
                       node_ /= path_tree_fan;
                   });
    }

private:
    Int level_size() const { return ((count_ - 1) >> shift_) + 1; }
    Int slots_of_node() const { return select(is_at_path(), Int(1), 2); }

    Int count_;
    Var<Int> node_;
    /// Twice the level.
    Var<Int> shift_;
    Var<Int> offset_;
};

/// Runs over the paths. It adds i·2³² + j to `keys` for each close pair with i < j and i < `end`,
/// in no fixed order. Where `found` ends above the number of keys, some were lost.
template <class T> auto find_close_paths() {
    return Kernel(
        "find_close_paths", {.groups_per_unit = 2},
        [](const In<T>& corners, const In<std::int32_t>& firsts, const Int& count,
           const Expr<std::int32_t>& end, const InOut<std::uint32_t>& found,
           const Out<std::int64_t>& keys) {
            const auto corner = [&](const Int& slot) -> Line<T> {
                return corners.line(slot * path_width, path_width);
            };
            const Int place = min(global_id(), count - 1);
            const auto path = corner(place);
            const Expr<std::int32_t> own = firsts[place];
            const auto keep = [&](const Expr<std::int32_t>& other) {
                const auto slot = atomic_add(found[0], 1);
                when(slot >= cast<std::uint32_t>(keys.size()), [] { break_loop(); });
                keys[cast<index_type>(slot)] = (cast<std::int64_t>(min(own, other)) << 32) |
                                               cast<std::int64_t>(max(own, other));
            };
            when(takes_part(path), [&] {
                PathCursor cursor(count, place);
                Var<bool> goes_down = false;
                loop([&] {
                    when(goes_down, [&] { cursor.descend(); }, [&] { cursor.advance(); });
                    const auto high = corner(cursor.high_slot());
                    const Expr<std::int32_t> other = firsts[cursor.low_slot()];
                    const auto meets =
                        min(own, other) < end && may_meet(path, corner(cursor.low_slot()), high);
                    goes_down = meets && !cursor.is_at_path();
                    when(meets && cursor.is_at_path(), [&] {
                        const auto reach = path[reach_lane] + high[reach_lane];
                        when(nearest_approach(path, high).distance <= reach, [&] { keep(other); });
                    });
                });
            });
        });
}

/// Runs over the results. `order` sorts the keys.
template <class T> auto describe_close_paths() {
    return Kernel("describe_close_paths",
                  [](const In<T, 2>& before, const In<T, 2>& after, const In<T, 1>& reaches,
                     const In<T, 1>& masses, const In<std::int64_t>& keys,
                     const In<std::int64_t>& order, const Out<std::int64_t, 2>& pairs,
                     const Out<T, 1>& distances, const Out<T, 1>& fractions) {
                      const Int k = global_id();
                      when(k < pairs.extent(0), [&] {
                          const Expr<std::int64_t> key = keys[cast<index_type>(order[k])];
                          const auto i = key >> 32;
                          const auto j = key - (i << 32);
                          const Paths<T> paths{before, after, reaches, masses};
                          const auto approach = nearest_approach(paths[cast<index_type>(i)],
                                                                 paths[cast<index_type>(j)]);
                          pairs(k, 0) = i;
                          pairs(k, 1) = j;
                          distances(k) = approach.distance;
                          fractions(k) = approach.fraction;
                      });
                  });
}

} // namespace quern::nbody::kernels
