// Collides and streams a region of cells. It knows no boundaries: solid cells collide like the
// rest, and links overwrite what they send to the fluid.
#pragma once

#include "lbm/kernels/collision.hpp"
#include "lbm/kernels/layout.hpp"

namespace quern::lbm::kernels {

/// Where faults are noted. All marks start as 0. The first says whether there is any. Then each row
/// has two: the `stamp` of its first step with a fault, and how far the first faulty cell of that
/// step is from the row's end. So rows need not take their steps together.
struct FaultLog {
    In<std::uint8_t> solid;
    InOut<std::uint32_t> marks;

    /// It falls from step to step.
    static std::uint32_t stamp(Index step) { return ~static_cast<std::uint32_t>(step); }

    template <class V>
    void check(const Layout<Int>& layout, const Point& cell, const V& speed_squared,
               const Expr<std::uint32_t>& stamp) const {
        kernel::when(!(speed_squared < fault_speed_squared), [&] { note(layout, cell, stamp); });
    }

    void note(const Layout<Int>& layout, const Point& cell,
              const Expr<std::uint32_t>& stamp) const {
        kernel::when(solid[layout.position(cell)] == 0, [&] {
            const Int first = 1 + 2 * layout.row_of(cell);
            kernel::when(atomic_max(marks[first], stamp) <= stamp, [&] {
                atomic_max(marks[first + 1],
                           kernel::cast<std::uint32_t>(layout.cells[0] - cell[0]));
                atomic_max(marks[0], 1);
            });
        });
    }
};

/// Collides a cell in place, and gives its squared speed.
template <class S>
Expr<RealOf<S>> update_cell(const Populations<S>& g, const Point& cell, const Recipe& recipe,
                            const Rates<Expr<RealOf<S>>>& rates) {
    const auto load = [&](std::size_t j) { return g.load(g.layout.incoming(cell, j)); };
    const Collider collider(recipe, load, rates, Format<S>::unit);
    collider.collide(
        [&](std::size_t j, const auto& value) { g.store(g.layout.outgoing(cell, j), value); });
    return collider.speed_squared();
}

/// Two neighbours, of which the first has an even x, in one thread. Most of their slots are then an
/// aligned pair, which takes one access. At an odd end of a region the two are the same cell.
template <class S> class CellPair {
public:
    using Value = Expr<RealOf<S>>;
    using Word = Expr<WordOf<S>>;

    CellPair(const Populations<S>& g, const Point& even, const Int& begin, const Int& end)
        : g_(g), even_(even), cells_{Point{max(even[0], begin), even[1], even[2]},
                                     Point{min(even[0] + 1, end - 1), even[1], even[2]}} {}

    const Point& cell(std::size_t k) const { return cells_[k]; }

    /// Gives their squared speeds.
    std::array<Value, 2> update(const Recipe& recipe, const Rates<Value>& rates) const {
        const auto before = load();
        const Collider first(recipe, before[0], rates, Format<S>::unit);
        const Collider second(recipe, before[1], rates, Format<S>::unit);
        store(first.collided(), second.collided());
        const auto has_first = cells_[0][0] == even_[0];
        const auto has_second = cells_[1][0] != even_[0];
        return {select(has_first, first.speed_squared(), 0),
                select(has_second, second.speed_squared(), 0)};
    }

private:
    bool is_aligned(std::size_t incoming) const { return g_.layout.reach(incoming)[0] == 0; }

    std::array<std::vector<Value>, 2> load() const {
        std::array<std::vector<Value>, 2> both;
        for (std::size_t j = 0; j < g_.layout.set.size(); ++j) {
            if (!is_aligned(j)) {
                for (const std::size_t k : {0, 1})
                    both[k].push_back(g_.load(g_.layout.incoming(cells_[k], j)));
                continue;
            }
            const kernel::Line<WordOf<S>> pair = g_.words.line(g_.layout.incoming(even_, j), 2);
            for (const int k : {0, 1}) both[k].push_back(Format<S>::widened(pair[k]));
        }
        return both;
    }

    void store(const std::vector<Value>& first, const std::vector<Value>& second) const {
        const auto& layout = g_.layout;
        const auto as_pair = [&] {
            for (std::size_t j = 0; j < first.size(); ++j) {
                if (is_aligned(VelocitySet::opposite(j))) {
                    g_.words.line(layout.outgoing(even_, j), 2) =
                        Format<S>::narrowed(kernel::make_line(std::vector{first[j], second[j]}));
                } else {
                    g_.store(layout.outgoing(cells_[0], j), first[j]);
                    g_.store(layout.outgoing(cells_[1], j), second[j]);
                }
            }
        };
        kernel::when(cells_[0][0] != cells_[1][0], as_pair, [&] {
            for (std::size_t j = 0; j < first.size(); ++j)
                g_.store(layout.outgoing(cells_[0], j),
                         select(cells_[0][0] == even_[0], first[j], second[j]));
        });
    }

    Populations<S> g_;
    Point even_;
    std::array<Point, 2> cells_;
};

/// A warp should move 128 bytes with an access, also of 16-bit words.
template <class S> constexpr Index cells_in_thread(const Form& form) {
    return sizeof(WordOf<S>) == 2 && !form.is_host ? 2 : 1;
}

template <class S> Cell sweep_groups(const Form& form, const Region& region) {
    const Index width = cells_in_thread<S>(form);
    return groups_over({divide_up(region.end[0], width) - region.begin[0] / width, region.extent(1),
                        region.extent(2)});
}

template <class S, class V = Expr<RealOf<S>>>
using SweepKernel = BlockKernel<S, In<std::uint8_t>, InOut<std::uint32_t>, Expr<std::uint32_t>, Int,
                                Int, Int, Int, V, V, V, V, V, V>;

template <class S> SweepKernel<S> sweep(const Form& form, const Recipe& recipe) {
    using V = Expr<RealOf<S>>;
    return {"lbm_sweep", by_rows, form,
            [=](const Populations<S>& g, const In<std::uint8_t>& solid,
                const InOut<std::uint32_t>& marks, const Expr<std::uint32_t>& stamp, const Int& x,
                const Int& y, const Int& z, const Int& end, const V& relaxation_time,
                const V& magic, const V& smagorinsky, const V& fx, const V& fy, const V& fz) {
                Rates<V> rates{relaxation_time, magic, smagorinsky, {fx, fy}};
                if (g.layout.set.dimensions() == 3) rates.force.push_back(fz);
                const FaultLog faults{solid, marks};
                const auto place = place_in_rows();
                const bool is_pair = cells_in_thread<S>(form) == 2;
                const Point cell{is_pair ? (x & ~1) + 2 * place[0] : x + place[0], y + place[1],
                                 z + place[2]};
                kernel::when(cell[0] < end, [&] {
                    if (!is_pair)
                        return faults.check(g.layout, cell, update_cell(g, cell, recipe, rates),
                                            stamp);
                    if constexpr (sizeof(WordOf<S>) == 2) {
                        const CellPair pair(g, cell, x, end);
                        for (std::size_t k = 0; const auto& square : pair.update(recipe, rates))
                            faults.check(g.layout, pair.cell(k++), square, stamp);
                    }
                });
            }};
}

} // namespace quern::lbm::kernels
