// Collides and streams a region of cells. It knows no boundaries: solid cells collide like the
// rest, and links overwrite what they send to the fluid.
#pragma once

#include "lbm/kernels/block_kernel.hpp"
#include "lbm/kernels/collision.hpp"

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

/// The same for a cell with an even x and the next one. Most of their slots are an aligned pair,
/// which takes one access.
template <class S>
std::array<Expr<RealOf<S>>, 2> update_pair(const Populations<S>& g, const Point& cell,
                                           const Recipe& recipe,
                                           const Rates<Expr<RealOf<S>>>& rates) {
    using V = Expr<RealOf<S>>;
    const Point next{cell[0] + 1, cell[1], cell[2]};
    const auto unwrapped = g.layout.without_wrapping_x();
    const auto first_slot = [&](std::size_t j) { return unwrapped.incoming(cell, j); };
    const auto is_aligned = [&](std::size_t j) { return g.layout.reach(j)[0] == 0; };

    std::array<std::vector<V>, 2> before;
    for (std::size_t j = 0; j < g.layout.set.size(); ++j) {
        const auto pair = is_aligned(j)
                              ? Format<S>::widened(g.words.line(first_slot(j), 2))
                              : kernel::make_line<RealOf<S>>(
                                    {g.load(first_slot(j)), g.load(g.layout.incoming(next, j))});
        for (const int k : {0, 1}) before[k].push_back(pair[k]);
    }
    const Collider first(recipe, before[0], rates, Format<S>::unit);
    const Collider second(recipe, before[1], rates, Format<S>::unit);
    const std::array after{first.collided(), second.collided()};
    for (std::size_t j = 0; j < g.layout.set.size(); ++j) {
        const auto i = VelocitySet::opposite(j);
        if (is_aligned(i)) {
            g.words.line(first_slot(i), 2) =
                Format<S>::narrowed(kernel::make_line<RealOf<S>>({after[0][j], after[1][j]}));
        } else {
            g.store(first_slot(i), after[0][j]);
            g.store(g.layout.incoming(next, i), after[1][j]);
        }
    }
    return {first.speed_squared(), second.speed_squared()};
}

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
    return {
        "lbm_sweep", by_rows, form,
        [=](const Populations<S>& g, const In<std::uint8_t>& solid,
            const InOut<std::uint32_t>& marks, const Expr<std::uint32_t>& stamp, const Int& x,
            const Int& y, const Int& z, const Int& end, const V& relaxation_time, const V& magic,
            const V& smagorinsky, const V& fx, const V& fy, const V& fz) {
            Rates<V> rates{relaxation_time, magic, smagorinsky, {fx, fy}};
            if (g.layout.set.dimensions() == 3) rates.force.push_back(fz);
            const FaultLog faults{solid, marks};
            const auto place = place_in_rows();
            const auto at = [&](const Int& column) {
                return Point{column, y + place[1], z + place[2]};
            };
            const auto alone = [&](const Int& column) {
                kernel::when(column < end, [&] {
                    const auto cell = at(column);
                    faults.check(g.layout, cell, update_cell(g, cell, recipe, rates), stamp);
                });
            };
            if (cells_in_thread<S>(form) == 1) return alone(x + place[0]);
            if constexpr (sizeof(WordOf<S>) == 2) {
                const Int even = (x & ~1) + 2 * place[0];
                const auto together = [&] {
                    for (Index k = 0; const auto& square : update_pair(g, at(even), recipe, rates))
                        faults.check(g.layout, at(even + k++), square, stamp);
                };
                kernel::when(even >= x && even + 1 < end, together, [&] { alone(max(even, x)); });
            }
        }};
}

} // namespace quern::lbm::kernels
