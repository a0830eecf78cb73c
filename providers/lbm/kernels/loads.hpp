// Forces and torques by momentum exchange, summed in a fixed order: over each batch of links, and
// then over each group's batches. The slots still hold both populations of the last step.
#pragma once

#include "lbm/kernels/links.hpp"
#include "nbody/kernels/compensated_sum.hpp"

namespace quern::lbm::kernels {

inline constexpr Index load_components = 6;

template <class T> using LoadSum = nbody::kernels::CompensatedSum<Expr<T>>;

/// Adds each of the terms over a group's threads, and calls `store(component, sum)`.
template <class T, class Store>
void sum_over_team(const std::vector<Expr<T>>& terms, const Store& store) {
    const Index team = kernel::group_size();
    if (team == 1) {
        for (Index k = 0; const auto& term : terms) store(k++, term);
        return;
    }
    const Int member = kernel::local_id();
    const kernel::Shared<T> shared(load_components * team);
    for (Index k = 0; const auto& term : terms) shared[member * load_components + k++] = term;
    kernel::barrier();
    kernel::when(member < load_components, [&] {
        LoadSum<T> sum(0);
        kernel::loop({0, team, 1, 8},
                     [&](const Int& k) { sum.add(shared[k * load_components + member]); });
        store(member, sum.value);
    });
}

inline Point cell_at_site(const Layout<Int>& layout, const Int& site) {
    const Int offset = site - layout.origin;
    const Int z = offset / layout.plane_stride;
    const Int in_plane = offset - z * layout.plane_stride;
    const Int y = in_plane / layout.row_stride;
    return {in_plane - y * layout.row_stride, y, z};
}

/// A link's force lies along it, so its torque is the same at the cell as at the wall.
template <class S>
std::vector<Expr<RealOf<S>>> loads_of_share(const Populations<S>& g, const LinkBatch<Int>& batch,
                                            const In<std::int32_t>& sites,
                                            const In<RealOf<S>, 2>& centres) {
    using T = RealOf<S>;
    const LinkSlots slots(g.layout, batch);
    LoadSum<T> total(0);
    std::vector<LoadSum<T>> moments(3, total);
    kernel::loop({kernel::local_id(), batch.count, kernel::group_size(), 1}, [&](const Int& k) {
        const Int site = sites[batch.first + k];
        const Expr<T> exchanged = g.get(site + slots.own) + g.get(site + slots.target);
        total.add(exchanged);
        for (int axis = 0; const auto& at : cell_at_site(g.layout, site)) {
            moments[axis].add(exchanged * (kernel::cast<T>(at) - centres(batch.group, axis)));
            ++axis;
        }
    });
    const auto c = [&](std::size_t axis) { return kernel::cast<T>(batch.step[axis]); };
    const auto torque = [&](std::size_t a, std::size_t b) {
        return moments[a].value * c(b) - moments[b].value * c(a);
    };
    return {total.value * c(0), total.value * c(1), total.value * c(2),
            torque(1, 2),       torque(2, 0),       torque(0, 1)};
}

template <class S>
using BatchLoadKernel =
    BlockKernel<S, In<std::int32_t>, In<std::int32_t>, In<RealOf<S>, 2>, Out<RealOf<S>>>;

/// A group for each batch. The layout has the parity of the last step.
template <class S> BatchLoadKernel<S> batch_loads(const Form& form) {
    using T = RealOf<S>;
    return {"lbm_batch_loads", by_teams(form), form,
            [](const Populations<S>& g, const In<std::int32_t>& batches,
               const In<std::int32_t>& sites, const In<T, 2>& centres, const Out<T>& parts) {
                const auto batch = load_batch(batches, kernel::group_id());
                sum_over_team(loads_of_share(g, batch, sites, centres),
                              [&](const Int& component, const Expr<T>& sum) {
                                  kernel::when(batch.part >= 0, [&] {
                                      parts[batch.part * load_components + component] = sum;
                                  });
                              });
            }};
}

template <class T> using GroupLoadKernel = kernel::Kernel<void(In<T>, In<std::int32_t>, Out<T, 2>)>;

/// A group of threads for each group of links. With no parts, all is 0.
template <class T> GroupLoadKernel<T> group_loads(const Form& form) {
    return {"lbm_group_loads", by_teams(form),
            [](const In<T>& parts, const In<std::int32_t>& starts, const Out<T, 2>& loads) {
                const Int group = kernel::group_id();
                const Int end = min(Int(starts[group + 1]), parts.size() / load_components);
                std::vector<LoadSum<T>> sums(load_components, LoadSum<T>(0));
                kernel::loop({kernel::local_id() + starts[group], end, kernel::group_size()},
                             [&](const Int& part) {
                                 for (Index k = 0; auto& sum : sums)
                                     sum.add(parts[part * load_components + k++]);
                             });
                std::vector<Expr<T>> terms;
                terms.reserve(sums.size());
                for (const auto& sum : sums) terms.push_back(sum.value);
                sum_over_team(terms, [&](const Int& component, const Expr<T>& sum) {
                    loads(group, component) = sum;
                });
            }};
}

} // namespace quern::lbm::kernels
