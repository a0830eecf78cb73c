// The kernels of nbody.field and nbody.jerks. The first pass has two forms with the same
// parameters. Each runs in points x slices groups, and leaves `parts`, which is slices x components
// x points, for the second. With one slice, it writes the results itself.
#pragma once

#include "nbody/kernels/block.hpp"
#include "nbody/kernels/compensated_sum.hpp"

namespace quern::nbody::kernels {

/// The accelerations are components 0 to 2, and the jerks 3 to 5.
template <class T> struct PointResults {
    Out<T, 2> accelerations;
    Out<T, 2> jerks;

    void store(const Int& i, int component, const Expr<T>& value) const {
        (component < 3 ? accelerations : jerks)(i, component % 3) = value;
    }
};

/// The first pass's parameters, for the points from `first` to `end`.
template <class T> struct PointPass {
    /// 3, or with jerks 6.
    int components;
    System<T> points;
    /// Here and in `motions`, velocities stand for positions.
    System<T> point_motions;
    System<T> sources;
    System<T> motions;
    Int first;
    Int end;
    Int slice_start;
    Int slice_end;
    Out<T> parts;
    PointResults<T> results;

    /// Calls `add(component, term)` for what the one body does to each of several.
    template <class Mass, class Add>
    void meet(const Targets<T>& several, const Line<T>& one, const Targets<T>& their_motions,
              const Line<T>& its_motion, const Mass& mass, const Add& add) const {
        const auto pairs =
            Pairs<T>(several, one, sources.softening2, 3).without_coincident_and(false);
        const Pairs<T> motion(their_motions, its_motion, 0, 3);
        for (int c = 0; c < components; ++c)
            add(c, c < 3 ? pairs.term(mass, c) : pairs.jerk_term(mass, motion, c - 3));
    }

    void store(const Int& i, int c, const Expr<T>& value) const {
        when(
            group_count(1) == 1, [&] { results.store(i, c, value); },
            [&] { parts[(group_id(1) * components + c) * (end - first) + i - first] = value; });
    }
};

/// A group holds a block of points, and the sources pass them in tiles.
template <class T>
void sum_tiles_at_points(const PointPass<T>& pass, const Tiling& tiling, const Expr<T>& scale) {
    const auto indices =
        pass.first + group_id(0) * tiling.block() + local_id() + lane_offsets(tiling.bodies);
    const Targets<T> points(pass.points, indices, pass.end);
    const Targets<T> motions(pass.point_motions, indices, pass.end);
    const auto zero = splat<T>(0, tiling.bodies);
    std::vector totals(pass.components, CompensatedSum(zero));
    loop({pass.slice_start, pass.slice_end, tiling.tile()}, [&](const Int& start) {
        const Tile tile(tiling, pass.sources, start, pass.slice_end);
        const auto tile_motions =
            pass.components == 3 ? tile : Tile(tiling, pass.motions, start, pass.slice_end);
        when(indices[0] < pass.end, [&] {
            std::vector<Var<Line<T>>> sums(pass.components, zero);
            loop({.end = tile.length, .unroll = tiling.unroll}, [&](const Int& j) {
                pass.meet(points, tile[j], motions, tile_motions[j], tile[j][mass_lane],
                          [&](int c, const Line<T>& term) { sums[c] += term; });
            });
            for (int c = 0; c < pass.components; ++c) totals[c].add(sums[c]);
        });
    });
    // A loop keeps the code short where a thread holds many points.
    const Array<T> held(Index{pass.components} * tiling.bodies);
    for (int c = 0; c < pass.components; ++c)
        held.line(c * tiling.bodies, tiling.bodies) = scale * totals[c].value;
    loop(tiling.bodies, [&](const Int& lane) {
        const Int i = indices[0] + lane * group_size();
        when(i < pass.end, [&] {
            for (int c = 0; c < pass.components; ++c)
                pass.store(i, c, held[c * tiling.bodies + lane]);
        });
    });
}

/// A group has one point, and its threads share the sources.
template <class T> void sum_at_one_point(const PointPass<T>& pass, const Expr<T>& scale) {
    const Int i = pass.first + group_id(0);
    const auto point = pass.points.body(i, pass.end);
    const auto motion = pass.point_motions.body(i, pass.end);
    std::vector totals(pass.components, CompensatedSum<Expr<T>>(0));
    loop({pass.slice_start, pass.slice_end, group_size()}, [&](const Int& start) {
        const auto index = start + local_id() + lane_offsets(1);
        const Targets<T> source(pass.sources, index, pass.slice_end);
        // With the roles exchanged, each term has the other sign.
        pass.meet(source, point, Targets<T>(pass.motions, index, pass.slice_end), motion,
                  source.mass(), [&](int c, const Line<T>& term) { totals[c].add(-term[0]); });
    });
    const Shared<T> sums(Index{pass.components} * group_size());
    for (int c = 0; c < pass.components; ++c) sums[c * group_size() + local_id()] = totals[c].value;
    barrier();
    when(local_id() == 0, [&] {
        std::vector<Var<T>> whole(pass.components);
        loop(group_size(), [&](const Int& k) {
            for (int c = 0; c < pass.components; ++c) whole[c] += sums[c * group_size() + k];
        });
        for (int c = 0; c < pass.components; ++c) pass.store(i, c, scale * whole[c]);
    });
}

/// Without jerks, the velocities and `jerks` are not touched.
template <class T> auto sum_at_points(const Tiling& tiling, bool has_jerks, bool is_one_a_group) {
    const auto function =
        [=](const In<T, 2>& points, const In<T, 2>& point_velocities, const In<T, 2>& positions,
            const In<T, 2>& velocities, const In<T, 1>& masses, const Expr<T>& softening2,
            const Expr<T>& scale, const Int& first, const Int& end, const Int& slice_length,
            const Out<T>& parts, const Out<T, 2>& accelerations, const Out<T, 2>& jerks) {
            // Points have no masses, and what stands for them is never used.
            const In<T, 1> unused = points.transposed()[0];
            const Int slice_start = group_id(1) * slice_length;
            const PointPass<T> pass{has_jerks ? 6 : 3,
                                    {points, unused, softening2},
                                    {has_jerks ? point_velocities : points, unused, softening2},
                                    {positions, masses, softening2},
                                    {has_jerks ? velocities : positions, masses, softening2},
                                    first,
                                    end,
                                    slice_start,
                                    min(slice_start + slice_length, masses.extent(0)),
                                    parts,
                                    {accelerations, jerks}};
            if (is_one_a_group) return sum_at_one_point(pass, scale);
            sum_tiles_at_points(pass, tiling, scale);
        };
    return Kernel(has_jerks ? "jerks" : "field", {.group = {tiling.group_size}, .fast_math = true},
                  function);
}

/// Runs over points x components.
template <class T> auto add_point_slices(std::uint32_t group_size) {
    const auto function = [](const In<T>& parts, const Int& first, const Int& end,
                             const Int& slices, const Out<T, 2>& accelerations,
                             const Out<T, 2>& jerks) {
        const Int i = first + global_id(0);
        const Int c = group_id(1);
        when(i < end, [&] {
            CompensatedSum<Expr<T>> total(0);
            total.add_each(slices, [&](const Int& slice) -> Expr<T> {
                return parts[(slice * group_count(1) + c) * (end - first) + i - first];
            });
            when(
                c < 3, [&] { accelerations(i, c) = total.value; },
                [&] { jerks(i, c - 3) = total.value; });
        });
    };
    return Kernel("add_point_slices", {.group = {group_size}}, function);
}

} // namespace quern::nbody::kernels
