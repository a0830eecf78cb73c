// Sweeps whole rows on `cpu`, by a group that is as wide as a vector register: a gang.
#pragma once

#include "lbm/kernels/sweep.hpp"

namespace quern::lbm::kernels {

/// What is worth sweeping in each row. `starts` says where a row's runs start, and `bounds` holds a
/// first x and an end for each. Both are multiples of the group's size, so a run may take in solid
/// cells and the padding after its row. What those send is overwritten by links.
struct Runs {
    In<std::int32_t> starts;
    In<std::int32_t> bounds;
};

/// In a vast block, comparing the lanes of an `Int` would halve the vectors.
inline Expr<std::int32_t> narrow(const Int& index) { return kernel::cast<std::int32_t>(index); }

template <class Body> void in_first_thread(const Body& body) {
    kernel::barrier();
    kernel::when(narrow(kernel::local_id()) == 0, body);
    kernel::barrier();
}

/// The copies across the sides of x are the dearest of links, since each has cache lines of its
/// own. So every row is given the usual ones while it is at hand, and those links get no task. Any
/// other link then overwrites them.
struct RowEnds {
    /// A bit for each side that has half-way walls at rest, unless they wrap.
    static constexpr int wrap = 4;

    /// A halo that is swept as padding could undo a wall's copy from another row.
    static int of(const Scheme& scheme, const Form& form, Index width) {
        if (scheme.is_periodic(0)) return wrap;
        return width % form.gang == 0 ? 3 : 1;
    }

    template <class S>
    static void apply(const Populations<S>& g, const Int& ends, const Int& y, const Int& z) {
        const auto& layout = g.layout;
        const auto next = layout.after(1);
        for (const std::size_t side : {0, 1}) {
            const Point end{side == 0 ? Int(0) : layout.cells[0] - 1, y, z};
            const Point far_halo{side == 0 ? layout.cells[0] : Int(-1), y, z};
            const auto copy_if = [&](const Expr<bool>& is_wanted, const auto& target) {
                kernel::when(is_wanted, [&] {
                    for (std::size_t i = 1; i < layout.set.size(); ++i)
                        if (layout.set.leaves(i, side))
                            g.words[target(i)] = g.words[layout.outgoing(end, i)];
                });
            };
            copy_if(ends == wrap, [&](std::size_t i) { return layout.outgoing(far_halo, i); });
            copy_if((ends & (1 << side)) != 0,
                    [&](std::size_t i) { return next.incoming(end, VelocitySet::opposite(i)); });
        }
    }
};

template <class S> class RowSweeper {
public:
    using V = Expr<RealOf<S>>;

    RowSweeper(const Populations<S>& g, const Recipe& recipe, Rates<V> rates, FaultLog faults,
               const Expr<std::uint32_t>& stamp)
        : g_(g), recipe_(recipe), rates_(std::move(rates)), faults_(std::move(faults)),
          stamp_(stamp) {}

    /// With its ends, as `RowEnds::of` gives them.
    void sweep(const Int& y, const Int& z, const Runs& runs, const Int& ends) const {
        const Int row = g_.layout.row_of({0, y, z});
        kernel::loop({runs.starts[row], runs.starts[row + 1]}, [&](const Int& run) {
            sweep_run({runs.bounds[2 * run], y, z}, runs.bounds[2 * run + 1]);
        });
        kernel::when(runs.starts[row] < runs.starts[row + 1],
                     [&] { in_first_thread([&] { RowEnds::apply(g_, ends, y, z); }); });
    }

private:
    static constexpr Index gangs_in_stretch = 8;

    void sweep_run(const Point& first, const Int& end) const {
        const Index gang = kernel::group_size();
        if (recipe_.collision == Collision::regularised)
            return kernel::loop({first[0], end, gangs_in_stretch * gang}, [&](const Int& x) {
                sweep_in_halves({x, first[1], first[2]}, min((end - x) / gang, gangs_in_stretch));
            });
        kernel::loop({first[0], end, gang}, [&](const Int& x) {
            const Point cell{x + kernel::local_id(), first[1], first[2]};
            check(cell, update_cell(g_, cell, recipe_, rates_));
        });
    }

    /// A regularised collision is so long a chain that a processor can overlap little of it with
    /// the next. So the moments of some gangs are taken first, and then their new populations.
    void sweep_in_halves(const Point& first, const Int& gangs) const {
        const auto each_gang = [&](const auto& body) {
            kernel::loop({0, gangs, 1, 1}, [&](const Int& k) {
                const Int x = first[0] + k * kernel::group_size() + kernel::local_id();
                body(k, Point{x, first[1], first[2]});
            });
        };
        const kernel::Array<RealOf<S>> kept(gangs_in_stretch * Collider<V>::Summary::most);
        Index count = 0;
        each_gang([&](const Int& k, const Point& cell) {
            const auto load = [&](std::size_t j) { return g_.load(g_.layout.incoming(cell, j)); };
            const Collider collider(recipe_, load, rates_, Format<S>::unit);
            for (const auto& value : collider.summary().values)
                kept[k + gangs_in_stretch * count++] = value;
            check(cell, collider.speed_squared());
        });
        each_gang([&](const Int& k, const Point& cell) {
            typename Collider<V>::Summary summary;
            for (Index n = 0; n < count; ++n)
                summary.values.emplace_back(kept[k + gangs_in_stretch * n]);
            Collider<V>(recipe_, summary, rates_, Format<S>::unit)
                .collide([&](std::size_t j, const V& value) {
                    g_.store(g_.layout.outgoing(cell, j), value);
                });
        });
    }

    void check(const Point& cell, const V& speed_squared) const {
        const auto is_sound = speed_squared < fault_speed_squared;
        kernel::when(kernel::ballot(is_sound) != (1U << kernel::subgroup_size()) - 1, [&] {
            kernel::when(!is_sound && narrow(cell[0]) < narrow(g_.layout.cells[0]),
                         [&] { faults_.note(g_.layout, cell, stamp_); });
        });
    }

    Populations<S> g_;
    Recipe recipe_;
    Rates<V> rates_;
    FaultLog faults_;
    Expr<std::uint32_t> stamp_;
};

} // namespace quern::lbm::kernels
