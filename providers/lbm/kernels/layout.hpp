// Where a block's populations lie: one copy, streamed in place by Esoteric Pull (Lehmann 2022,
// Computation 10, 92).
//
// Two neighbours exchange a pair of opposite populations through two slots, which lie at the site
// of the one that the pair's first direction points to. Each cell reads one of them and writes its
// answer there, and in the next step they change places. So no two cells share a slot in a step.
#pragma once

#include <quern/kernel.hpp>
#include <quern/lbm/scheme.hpp>

namespace quern::lbm::kernels {

using kernel::Expr;
using kernel::In;
using kernel::InOut;
using kernel::Int;
using kernel::Out;

/// I is Index on the host, and Int in a kernel. A slot is its site plus its lane times
/// `lane_stride`.
template <class I> struct Layout {
    using Point = std::array<I, 3>;

    VelocitySet set;
    /// On `cpu` it may not, so that a row is contiguous. Links then copy across the sides of x.
    bool may_wrap_x;
    Point cells;
    /// The extent of an axis whose indices wrap, and 0 for one that has halos.
    Point periods;
    I row_stride;
    I plane_stride;
    I lane_stride;
    /// The site of cell (0, 0, 0).
    I origin;
    /// The number of steps taken, modulo 2.
    I parity;

    I site(const Point& cell) const {
        return cell[0] + (origin + cell[1] * row_stride + cell[2] * plane_stride);
    }
    Point neighbour(const Point& cell, const Cell& step) const {
        return {moved(cell, step, 0), moved(cell, step, 1), moved(cell, step, 2)};
    }
    /// The same for a step that is not known while tracing.
    Point displaced(const Point& cell, const Point& step) const {
        const auto along = [&](std::size_t axis) -> I {
            const I at = cell[axis] + step[axis];
            if (axis == 0 && !may_wrap_x) return at;
            return either(at < 0, at + periods[axis], either(at == periods[axis], 0, at));
        };
        return {along(0), along(1), along(2)};
    }

    /// Where a population is before the cell collides.
    I incoming(const Point& cell, std::size_t direction) const {
        return site(neighbour(cell, reach(direction))) + lane(direction) * lane_stride;
    }
    /// Where it is afterwards. Once the parity has changed, that is `incoming` of its next cell.
    I outgoing(const Point& cell, std::size_t direction) const {
        return incoming(cell, VelocitySet::opposite(direction));
    }

    /// From a cell to the site of its incoming population. It is never negative in x.
    Cell reach(std::size_t direction) const {
        return direction % 2 == 1 ? Cell{} : set[VelocitySet::opposite(direction)];
    }
    /// Opposites differ in the last bit, and rest comes last.
    I lane(std::size_t direction) const {
        if (direction == 0) return static_cast<Index>(set.size() - 1);
        return static_cast<Index>(direction - 1) ^ parity;
    }

    Layout after(const I& steps) const {
        return {set,    may_wrap_x,          cells, periods, row_stride, plane_stride, lane_stride,
                origin, parity ^ (steps & 1)};
    }

    /// For cells that are known not to reach across a side of x.
    Layout without_wrapping_x() const {
        auto same = *this;
        same.may_wrap_x = false;
        return same;
    }

    /// The number of a row of cells, and of a cell, in row-major order without halos.
    I row_of(const Point& cell) const { return cell[2] * cells[1] + cell[1]; }
    I position(const Point& cell) const { return cell[0] + row_of(cell) * cells[0]; }

private:
    I moved(const Point& cell, const Cell& step, std::size_t axis) const {
        const I& at = cell[axis];
        if (step[axis] == 0) return at;
        if (axis == 0 && !may_wrap_x) return at + step[axis];
        if (step[axis] > 0) return either(at + 1 == periods[axis], 0, at + 1);
        return either(at == 0, periods[axis] - 1, at - 1);
    }
    template <class Condition> static I either(const Condition& condition, const I& a, const I& b) {
        if constexpr (std::is_same_v<I, Index>)
            return condition ? a : b;
        else
            return kernel::select(condition, a, b);
    }
};

/// What every kernel is specialised for, besides the type.
struct Form {
    Lattice lattice;
    /// The device is `cpu`. All others get the kernels of a GPU.
    bool is_host;
    /// There, the cells in a vector register.
    Index gang = 1;
};

/// Rows start on a sector of a GPU's memory. On `cpu` they hold whole gangs, and then their halo.
inline Layout<Index> layout_for(const Scheme& scheme, const Cell& cells, Index word_bytes,
                                const Form& form) {
    const bool may_wrap_x = !form.is_host;
    const VelocitySet set(scheme.lattice);
    const bool is_flat = set.dimensions() == 2;
    Cell periods{};
    for (std::size_t axis = may_wrap_x ? 0 : 1; axis < 3; ++axis)
        if (scheme.is_periodic(axis) || (axis == 2 && is_flat)) periods[axis] = cells[axis];
    const auto halo = [&](std::size_t axis) -> Index { return periods[axis] == 0 ? 1 : 0; };
    const auto padded = [&](Index words, Index bytes) {
        return divide_up(words * word_bytes, bytes) * bytes / word_bytes;
    };
    const Index row = padded(divide_up(cells[0], form.gang) * form.gang + halo(0),
                             form.is_host ? std::min<Index>(form.gang * word_bytes, 32) : 32);
    const Index plane = row * (cells[1] + 2 * halo(1));
    // Lanes that lay a multiple of 4 KiB apart would compete for the same sets of a cache.
    const Index lane = padded(plane * (cells[2] + 2 * halo(2)), 4096) + 384 / word_bytes;
    return {set, may_wrap_x, cells, periods, row, plane, lane, halo(1) * row + halo(2) * plane, 0};
}

/// How a population is kept: times `unit`. S is float, double or kernel::half.
template <class S> struct Format {
    using Word = S;
    using Real = S;
    static constexpr double unit = 1;

    template <class V> static V widened(const V& word) { return word; }
    template <class V> static V narrowed(const V& value) { return value; }
};

/// Kernels see its bits, so that a copy converts nothing.
template <> struct Format<kernel::half> {
    using Word = std::uint16_t;
    using Real = float;
    static constexpr double unit = half_scale;

    template <bool IsLine> static auto widened(const kernel::Traced<Word, IsLine>& word) {
        return kernel::detail::traced<Real, IsLine>(Bits::decode(word.node()));
    }
    template <bool IsLine> static auto narrowed(const kernel::Traced<Real, IsLine>& value) {
        return kernel::detail::traced<Word, IsLine>(Bits::encode(value.node()));
    }

private:
    using Bits = kernel::detail::Stored<kernel::half>;
};

template <class S> using WordOf = typename Format<S>::Word;
template <class S> using RealOf = typename Format<S>::Real;
using Point = Layout<Int>::Point;

/// A block's populations, in a kernel.
template <class S> struct Populations {
    using Value = Expr<RealOf<S>>;

    InOut<WordOf<S>> words;
    Layout<Int> layout;

    Value get(const Int& slot) const { return load(slot) * (1 / Format<S>::unit); }
    void put(const Int& slot, const Value& value) const { store(slot, value * Format<S>::unit); }

    // These are in the format's unit, which a collision takes into its factors.

    Value load(const Int& slot) const { return Format<S>::widened(Expr<WordOf<S>>(words[slot])); }
    void store(const Int& slot, const Value& value) const {
        words[slot] = Format<S>::narrowed(value);
    }

    std::vector<Value> incoming(const Point& cell) const {
        std::vector<Value> all;
        all.reserve(layout.set.size());
        for (std::size_t j = 0; j < layout.set.size(); ++j)
            all.push_back(load(layout.incoming(cell, j)));
        return all;
    }
};

/// Kernels over cells have a group for this many threads of a row.
inline constexpr Index row_group = 128;
inline constexpr kernel::Options by_rows{.group = {row_group, 1, 1}};

inline Cell groups_over(const Cell& threads) {
    return {divide_up(threads[0], row_group), threads[1], threads[2]};
}
inline Point place_in_rows() {
    return {kernel::global_id(), kernel::group_id(1), kernel::group_id(2)};
}

/// The threads that share a list of scattered slots. On `cpu` a plain loop beats gathers.
constexpr Index team_size(const Form& form) { return form.is_host ? 1 : row_group; }
inline kernel::Options by_teams(const Form& form) { return {.group = {team_size(form), 1, 1}}; }

} // namespace quern::lbm::kernels
