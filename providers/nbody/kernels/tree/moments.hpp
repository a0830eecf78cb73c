// The moments of any range of sorted bodies. They come from a pyramid of blocks of 16, 256, ...
// bodies, so the number of launches and the order of the sums do not depend on the tree's depth.
#pragma once

#include "nbody/kernels/tree/points.hpp"

namespace quern::nbody::kernels::tree {

inline constexpr int block_bits = 4;
inline constexpr int block_size = 1 << block_bits;
/// The numbers that one Moments takes in memory.
inline constexpr int moments_width = 16;

/// The axes of a symmetric matrix's six elements.
inline constexpr std::array<std::array<int, 2>, 6> axis_pairs{
    {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}}};
template <class T> using Symmetric = std::array<Expr<T>, 6>;

template <class Function> auto each_pair(const Function& function) {
    return std::array{function(0), function(1), function(2), function(3), function(4), function(5)};
}

/// Moments are per unit of mass and in units of the longest side, so none can overflow.
template <class T> struct Moments {
    /// The box of the bodies that have mass.
    Point<T> low;
    Point<T> high;
    Expr<T> mass;
    /// The centre of mass, from `low`. It is NaN if a negative mass leaves none.
    Point<T> centre;
    /// The second moments about it.
    Symmetric<T> spread;

    Expr<T> side() const { return longest_side(low, high); }

    static Moments of_body(const Line<T>& body) {
        const auto has_mass = body[mass_lane] != 0;
        const auto zero = [](int /*index*/) { return Expr<T>(0); };
        return {each_axis([&](int axis) { return select(has_mass, body[axis], endless<T>); }),
                each_axis([&](int axis) { return select(has_mass, body[axis], -endless<T>); }),
                body[mass_lane], each_axis(zero), each_pair(zero)};
    }

    template <class Pyramid> static Moments load(const Pyramid& pyramid, const Int& block) {
        const auto at = [&](int k) -> Expr<T> { return pyramid[block * moments_width + k]; };
        return {each_axis(at), each_axis([&](int axis) { return at(3 + axis); }), at(6),
                each_axis([&](int axis) { return at(7 + axis); }),
                each_pair([&](int k) { return at(10 + k); })};
    }

    void store(const InOut<T>& pyramid, const Int& block) const {
        const auto put = [&](int k, const Expr<T>& x) { pyramid[block * moments_width + k] = x; };
        for (int axis = 0; axis < 3; ++axis) {
            put(axis, low[axis]);
            put(3 + axis, high[axis]);
            put(7 + axis, centre[axis]);
        }
        put(6, mass);
        for (int k = 0; k < 6; ++k) put(10 + k, spread[k]);
    }
};

/// The pyramid holds each level's whole blocks, after those of the level below.
template <class T, class Pyramid> struct BodyRange {
    In<T> bodies;
    Pyramid pyramid;
    Int first;
    Int end;
    /// No block of more bodies than this is ready.
    Int largest;

    Moments<T> moments() const {
        Box<T> box;
        Var<T> mass;
        for_each_part([&](const Moments<T>& part, bool /*is_body*/) {
            box.include(part.low, part.high);
            mass += part.mass;
        });
        const auto low = box.low();
        const auto side = longest_side(low, box.high());
        const auto per_side = 1 / max(side, least<T>);

        std::array<Var<T>, 3> firsts;
        std::array<Var<T>, 6> seconds;
        for_each_part([&](const Moments<T>& part, bool is_body) {
            when(side > 0 && part.low[0] <= part.high[0], [&] {
                const auto weight =
                    select(part.mass < 0, std::numeric_limits<T>::quiet_NaN(), part.mass / mass);
                const auto ratio = is_body ? Expr<T>(0) : part.side() * per_side;
                const auto at = each_axis([&](int axis) {
                    return (part.low[axis] - low[axis]) * per_side + ratio * part.centre[axis];
                });
                for (int axis = 0; axis < 3; ++axis) firsts[axis] += weight * at[axis];
                for (int k = 0; k < 6; ++k) {
                    const auto product = at[axis_pairs[k][0]] * at[axis_pairs[k][1]];
                    seconds[k] +=
                        weight * (is_body ? product : product + ratio * ratio * part.spread[k]);
                }
            });
        });
        return {low, box.high(), mass, Point<T>{firsts[0], firsts[1], firsts[2]},
                each_pair([&](int k) {
                    return seconds[k] - firsts[axis_pairs[k][0]] * firsts[axis_pairs[k][1]];
                })};
    }

    /// Covers the range with the fewest bodies and blocks: on each level, those at its two ends.
    template <class Visit> void for_each_part(const Visit& visit) const {
        Var<Int> from = first;
        Var<Int> to = end;
        Var<Int> room = largest;
        const auto trim = [&](const auto& take) {
            room = room >> block_bits;
            const Int inner_from = (from + block_size - 1) >> block_bits;
            const Int inner = select(room > 0, max((to >> block_bits) - inner_from, 0), 0);
            const Int skipped = inner << block_bits;
            loop({from, to - skipped},
                 [&](const Int& i) { take(select(i < inner_from << block_bits, i, i + skipped)); });
            from = inner_from;
            to = inner_from + inner;
        };
        trim([&](const Int& i) { visit(Moments<T>::of_body(body_at(bodies, i)), true); });

        Var<Int> level_start = 0;
        Var<Int> level_size = bodies.size() / body_width >> block_bits;
        loop_while([&] { return from < to; },
                   [&] {
                       trim([&](const Int& i) {
                           visit(Moments<T>::load(pyramid, level_start + i), false);
                       });
                       level_start += level_size;
                       level_size = level_size >> block_bits;
                   });
    }
};

/// Fills the level that begins at the block `start`, and has `span` bodies in each.
template <class T> auto sum_blocks(int threads) {
    const auto function = [](const In<T>& bodies, const Int& start, const Int& span,
                             const InOut<T>& pyramid) {
        when(global_id() < bodies.size() / body_width / span, [&] {
            const Int first = global_id() * span;
            BodyRange<T, InOut<T>>{bodies, pyramid, first, first + span, span - 1}.moments().store(
                pyramid, start + global_id());
        });
    };
    return Kernel("tree_blocks", {.group = {threads}, .groups_per_unit = few_groups<T>}, function);
}

} // namespace quern::nbody::kernels::tree
