// Between a block's slots and tensors of cells.
#pragma once

#include "lbm/kernels/block_kernel.hpp"
#include "lbm/kernels/collision.hpp"

namespace quern::lbm::kernels {

template <class S, class V = Expr<RealOf<S>>>
using ReadKernel =
    BlockKernel<S, In<std::uint8_t>, Int, Int, Int, Int, Int, V, V, V, Out<RealOf<S>>>;

/// The density and velocity of `width` cells in each row, which lie `every` apart. On `cpu` a
/// group of several threads is for neighbours only, which it loads as vectors.
template <class S> ReadKernel<S> read_moments(const Form& form, Index group) {
    using V = Expr<RealOf<S>>;
    return {"lbm_read",
            {.group = {group, 1, 1}},
            form,
            [=](const Populations<S>& g, const In<std::uint8_t>& solid, const Int& x, const Int& y,
                const Int& z, const Int& width, const Int& spacing, const V& fx, const V& fy,
                const V& fz, const Out<RealOf<S>>& fields) {
                const Int every = form.is_host && group > 1 ? Int(1) : spacing;
                const auto place = place_in_rows();
                const Point cell{x + place[0] * every, y + place[1] * every, z + place[2] * every};
                kernel::when(place[0] < width, [&] {
                    const Collider<V> collider({form.lattice, Collision::bgk, false, true},
                                               g.incoming(cell), {1, 0, 0, {fx, fy, fz}},
                                               Format<S>::unit);
                    const auto is_fluid = solid[g.layout.position(cell)] == 0;
                    std::vector<V> moments{select(is_fluid, collider.excess(), 0)};
                    for (const auto& u : collider.velocity())
                        moments.push_back(select(is_fluid, u, 0));
                    if (moments.size() == 3) moments.emplace_back(0);
                    const Int row = place[2] * kernel::group_count(1) + place[1];
                    fields.line((place[0] + row * width) * 4, 4) = kernel::make_line(moments);
                });
            }};
}

/// Where the populations in the columns of a tensor belong. As it is a table, the kernels that
/// read it are small and serve every lattice. It has a list for each side, of what leaves there
/// after the collision, and a last one of all populations before it.
struct Columns {
    /// The lane in an even step, 1 if it changes with the parity, and the reach.
    static constexpr Index words = 5;
    static constexpr Index list_words = words * VelocitySet::most;

    static std::vector<std::size_t> directions(const VelocitySet& set, std::size_t list) {
        std::vector<std::size_t> chosen;
        for (std::size_t j = 0; j < set.size(); ++j)
            if (list == side_count || set.leaves(j, list)) chosen.push_back(j);
        return chosen;
    }

    /// The layout has the parity 0.
    static std::vector<std::int32_t> table(const Layout<Index>& layout) {
        std::vector<std::int32_t> all;
        for (std::size_t list = 0; list <= side_count; ++list) {
            all.resize(list * list_words);
            for (const auto j : directions(layout.set, list)) {
                const auto incoming = list == side_count ? j : VelocitySet::opposite(j);
                const auto [x, y, z] = layout.reach(incoming);
                for (const Index word : {layout.lane(incoming), Index{j > 0}, x, y, z})
                    all.push_back(static_cast<std::int32_t>(word));
            }
        }
        return all;
    }

    In<std::int32_t> entries;
    Int list;

    /// A group takes a row of `tensor`, whose first cell is at `begin`. This calls `visit` with the
    /// cell, the slot and the element of each population. What a halo cell at an edge sends away
    /// from the block has no slot, and is never wanted.
    template <class Tensor, class Visit>
    void each_in_row(const Layout<Int>& layout, const Point& begin, const Tensor& tensor,
                     const Visit& visit) const {
        const Int y = kernel::group_id(1);
        const Int z = kernel::group_id(2);
        const auto& cells = layout.cells;
        kernel::loop(tensor.extent(3), [&](const Int& column) {
            const auto word = [&](Index k) -> Int {
                return entries[list * list_words + column * words + k];
            };
            const Int lane = word(0) ^ (word(1) & layout.parity);
            const Point reach{word(2), word(3), word(4)};
            kernel::loop(
                {kernel::local_id(), tensor.extent(2), kernel::group_size(), 1}, [&](const Int& x) {
                    const Point cell{begin[0] + x, begin[1] + y, begin[2] + z};
                    const auto at = layout.displaced(cell, reach);
                    const auto has_slot = at[0] >= 0 && at[0] <= cells[0] && at[1] >= -1 &&
                                          at[1] <= cells[1] && at[2] >= -1 && at[2] <= cells[2];
                    kernel::when(has_slot, [&] {
                        visit(cell, layout.site(at) + lane * layout.lane_stride,
                              tensor(z, y, x, column));
                    });
                });
        });
    }
};

template <class S>
using ExportKernel =
    BlockKernel<S, In<std::int32_t>, Int, Int, Int, Int, In<std::uint8_t>, Out<RealOf<S>, 4>>;

/// For `save` and `send`.
template <class S> ExportKernel<S> export_populations(const Form& form) {
    return {"lbm_export", by_teams(form), form,
            [](const Populations<S>& g, const In<std::int32_t>& table, const Int& list,
               const Int& x, const Int& y, const Int& z, const In<std::uint8_t>& solid,
               const Out<RealOf<S>, 4>& out) {
                Columns{table, list}.each_in_row(
                    g.layout, {x, y, z}, out,
                    [&](const Point& cell, const Int& slot, kernel::Cell<RealOf<S>, false>&& to) {
                        std::move(to) = select(solid[g.layout.position(cell)] == 0, g.get(slot), 0);
                    });
            }};
}

template <class S>
using ImportKernel = BlockKernel<S, In<std::int32_t>, Int, Int, Int, Int, In<RealOf<S>, 4>>;

/// For `load` and `receive`.
template <class S> ImportKernel<S> import_populations(const Form& form) {
    return {"lbm_import", by_teams(form), form,
            [](const Populations<S>& g, const In<std::int32_t>& table, const Int& list,
               const Int& x, const Int& y, const Int& z, const In<RealOf<S>, 4>& in) {
                Columns{table, list}.each_in_row(
                    g.layout, {x, y, z}, in,
                    [&](const Point& /*cell*/, const Int& slot, const Expr<RealOf<S>>& value) {
                        g.put(slot, value);
                    });
            }};
}

} // namespace quern::lbm::kernels
