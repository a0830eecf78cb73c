// Applies the links after a sweep. They read only what fluid or received cells sent, and write only
// what other cells would have sent, so they can run in any order.
#pragma once

#include "lbm/kernels/block_kernel.hpp"
#include "lbm/kernels/collision.hpp"

namespace quern::lbm::kernels {

/// What a link writes. `own` is g*_i(x), and s the scale of its group.
enum class Formula : std::uint8_t {
    /// `other`: a half-way wall at rest, a mirror, or a periodic side. It has no values.
    copy,
    /// own + weight (other - own) + drive s
    blend,
    /// other + weight (drive s - the sum of the cell's g*)
    opening,
};

/// Links that differ only in their cell and their two values. So a link keeps just its cell's site,
/// and unless it is a copy, its weight and drive. I is std::int32_t on the host, and Int in a
/// kernel.
template <class I> struct LinkBatch {
    static constexpr int words = 16;

    /// Its range among the sites, and where its pairs of values start.
    I first;
    I count;
    I first_values;
    I formula;
    I group;
    /// Slots, as their lane in an even step and their site less the cell's. That of `own` has the
    /// target's site and the opposite lane.
    I target_lane;
    I target_shift;
    I other_lane;
    I other_shift;
    /// One of its cells. For an opening, all wrap as this one does.
    std::array<I, 3> sample;
    /// c_i
    std::array<I, 3> step;
    /// Its row among the parts of the loads, or -1 if it carries none.
    I part;
};

inline LinkBatch<Int> load_batch(const In<std::int32_t>& table, const Int& number) {
    const auto at = [&](int word) -> Int { return table[number * LinkBatch<Int>::words + word]; };
    return {at(0),
            at(1),
            at(2),
            at(3),
            at(4),
            at(5),
            at(6),
            at(7),
            at(8),
            {at(9), at(10), at(11)},
            {at(12), at(13), at(14)},
            at(15)};
}

/// What to add to a link's site to get its slots, in the step that has the layout's parity.
struct LinkSlots {
    LinkSlots(const Layout<Int>& layout, const LinkBatch<Int>& batch)
        : target((batch.target_lane ^ layout.parity) * layout.lane_stride + batch.target_shift),
          own((batch.target_lane ^ layout.parity ^ 1) * layout.lane_stride + batch.target_shift),
          other((batch.other_lane ^ layout.parity) * layout.lane_stride + batch.other_shift) {}

    Int target;
    Int own;
    Int other;
};

constexpr Index longest_batch(const Form& form) { return form.is_host ? 1024 : team_size(form); }

/// Applies the links `member`, `member + team` ... of a batch. Products are fused by hand, so that
/// each kernel which calls this rounds alike.
template <class S>
void apply_batch(const Populations<S>& g, const LinkBatch<Int>& batch,
                 const In<std::int32_t>& sites, const In<RealOf<S>>& values,
                 const Expr<RealOf<S>>& scale, const Int& member = 0, Index team = 1) {
    using V = Expr<RealOf<S>>;
    const LinkSlots slots(g.layout, batch);
    const auto each_link = [&](Formula formula, const auto& apply) {
        kernel::when(batch.formula == static_cast<int>(formula), [&] {
            kernel::loop({member, batch.count, team, team > 1 ? 1 : 0}, [&](const Int& k) {
                apply(Int(sites[batch.first + k]), 2 * (batch.first_values + k));
            });
        });
    };
    each_link(Formula::copy, [&](const Int& site, const Int& /*pair*/) {
        g.words[site + slots.target] = g.words[site + slots.other];
    });
    each_link(Formula::blend, [&](const Int& site, const Int& pair) {
        const V own = g.get(site + slots.own);
        const V mixed = fma(values[pair], g.get(site + slots.other) - own, own);
        g.put(site + slots.target, fma(values[pair + 1], scale, mixed));
    });
    each_link(Formula::opening, [&](const Int& site, const Int& pair) {
        const Int shift = site - g.layout.site(batch.sample);
        Terms<V> excess;
        for (std::size_t j = 0; j < g.layout.set.size(); ++j)
            excess.add(1, g.load(shift + g.layout.outgoing(batch.sample, j)));
        const V gap = fma(values[pair + 1], scale, *excess * (-1 / Format<S>::unit));
        g.put(site + slots.target, fma(values[pair], gap, g.get(site + slots.other)));
    });
}

template <class S>
using LinkKernel =
    BlockKernel<S, In<std::int32_t>, In<std::int32_t>, In<RealOf<S>>, In<RealOf<S>, 2>, Int>;

/// A group for each batch.
template <class S> LinkKernel<S> apply_links(const Form& form) {
    return {"lbm_links", by_teams(form), form,
            [](const Populations<S>& g, const In<std::int32_t>& batches,
               const In<std::int32_t>& sites, const In<RealOf<S>>& values,
               const In<RealOf<S>, 2>& scales, const Int& row) {
                const auto batch = load_batch(batches, kernel::group_id());
                apply_batch(g, batch, sites, values, scales(row, batch.group), kernel::local_id(),
                            kernel::group_size());
            }};
}

} // namespace quern::lbm::kernels
