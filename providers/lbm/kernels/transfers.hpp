// Between a block's slots and tensors of cells.
#pragma once

#include "lbm/kernels/collision.hpp"
#include "lbm/kernels/layout.hpp"

namespace quern::lbm::kernels {

template <class S, class V = Expr<RealOf<S>>>
using ReadKernel =
    BlockKernel<S, In<std::uint8_t>, Int, Int, Int, Int, Int, V, V, V, Out<RealOf<S>>>;

/// The density and velocity of `width` cells in each row, which lie `every` apart.
template <class S> ReadKernel<S> read_moments(const Form& form) {
    using V = Expr<RealOf<S>>;
    return {"lbm_read", by_rows, form,
            [form](const Populations<S>& g, const In<std::uint8_t>& solid, const Int& x,
                   const Int& y, const Int& z, const Int& width, const Int& every, const V& fx,
                   const V& fy, const V& fz, const Out<RealOf<S>>& fields) {
                const auto place = place_in_rows();
                const auto read_at = [&](const Int& column) {
                    const Point cell{x + column, y + place[1] * every, z + place[2] * every};
                    const Collider<V> collider({form.lattice, Collision::bgk, false, true},
                                               g.incoming(cell), {1, 0, 0, {fx, fy, fz}});
                    const auto is_fluid = solid[g.layout.position(cell)] == 0;
                    std::vector<V> moments{select(is_fluid, collider.excess(), 0)};
                    for (const auto& u : collider.velocity())
                        moments.push_back(select(is_fluid, u, 0));
                    if (moments.size() == 3) moments.emplace_back(0);
                    const Int row = place[2] * kernel::group_count(1) + place[1];
                    fields.line((place[0] + row * width) * 4, 4) = kernel::make_line(moments);
                };
                const auto spaced = [&] { read_at(place[0] * every); };
                kernel::when(place[0] < width, [&] {
                    if (!form.is_host) return spaced();
                    // Only a stride that is known to be 1 gives vector loads.
                    kernel::when(every == 1, [&] { read_at(place[0]); }, spaced);
                });
            }};
}

/// Which populations of a cell a tensor holds, in the order of their directions.
struct Selection {
    /// A bit for each direction.
    Int directions;
    /// 1 for those after the collision, and 0 for those before it.
    Int are_outgoing;

    /// Calls `visit(direction, slot, column)`.
    template <class Visit>
    void each(const Layout<Int>& layout, const Point& cell, const Visit& visit) const {
        kernel::Var<Int> column;
        for (std::size_t j = 0; j < layout.set.size(); ++j)
            kernel::when((directions >> static_cast<Index>(j) & 1) != 0, [&] {
                visit(j,
                      select(are_outgoing != 0, layout.outgoing(cell, j), layout.incoming(cell, j)),
                      column);
                ++column;
            });
    }
};

template <class S>
using ExportKernel = BlockKernel<S, In<std::uint8_t>, Int, Int, Int, Int, Int, Out<RealOf<S>, 4>>;

/// For `save` and `send`.
template <class S> ExportKernel<S> export_populations(const Form& form) {
    return {"lbm_export", by_rows, form,
            [](const Populations<S>& g, const In<std::uint8_t>& solid, const Int& x, const Int& y,
               const Int& z, const Int& directions, const Int& are_outgoing,
               const Out<RealOf<S>, 4>& out) {
                const auto place = place_in_rows();
                const Point cell{x + place[0], y + place[1], z + place[2]};
                kernel::when(place[0] < out.extent(2), [&] {
                    const auto is_fluid = solid[g.layout.position(cell)] == 0;
                    Selection{directions, are_outgoing}.each(
                        g.layout, cell, [&](std::size_t, const Int& slot, const Int& column) {
                            out(place[2], place[1], place[0], column) =
                                select(is_fluid, g.get(slot), 0);
                        });
                });
            }};
}

/// What a halo cell at an edge sends away from the block has no slot, and is never wanted.
inline Expr<bool> has_outgoing_slot(const Layout<Int>& layout, const Point& cell,
                                    std::size_t direction) {
    const auto site = layout.neighbour(cell, layout.reach(VelocitySet::opposite(direction)));
    const auto& cells = layout.cells;
    return site[0] >= 0 && site[0] <= cells[0] && site[1] >= -1 && site[1] <= cells[1] &&
           site[2] >= -1 && site[2] <= cells[2];
}

template <class S> using ImportKernel = BlockKernel<S, Int, Int, Int, Int, Int, In<RealOf<S>, 4>>;

/// For `load` and `receive`.
template <class S> ImportKernel<S> import_populations(const Form& form) {
    return {"lbm_import", by_rows, form,
            [](const Populations<S>& g, const Int& x, const Int& y, const Int& z,
               const Int& directions, const Int& are_outgoing, const In<RealOf<S>, 4>& in) {
                const auto place = place_in_rows();
                const Point cell{x + place[0], y + place[1], z + place[2]};
                kernel::when(place[0] < in.extent(2), [&] {
                    Selection{directions, are_outgoing}.each(
                        g.layout, cell, [&](std::size_t j, const Int& slot, const Int& column) {
                            kernel::when(has_outgoing_slot(g.layout, cell, j), [&] {
                                g.put(slot, in(place[2], place[1], place[0], column));
                            });
                        });
                });
            }};
}

} // namespace quern::lbm::kernels
