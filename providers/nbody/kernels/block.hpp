// Direct gravity in tiles, after Nyland, Harris and Prins, "Fast N-Body Simulation with CUDA", GPU
// Gems 3.
#pragma once

#include "nbody/kernels/pairs.hpp"

#include <quern/nbody/tiling.hpp>

namespace quern::nbody::kernels {

/// A run of sources in shared memory.
template <class T> class Tile {
public:
    /// All threads of the group fetch it together.
    Tile(const Tiling& tiling, const System<T>& system, const Int& first, const Int& end)
        : start(first), length(min(end - first, tiling.tile())),
          bodies_(tiling.tile() * body_width) {
        barrier();
        for (int k = 0; k < tiling.sources; ++k) {
            const Int j = k * group_size() + local_id();
            bodies_.line(j * body_width, body_width) = system.body(start + j, end);
        }
        barrier();
    }

    Line<T> operator[](const Int& j) const { return bodies_.line(j * body_width, body_width); }

    const Int start;
    const Int length;

private:
    Shared<T> bodies_;
};

/// A group's targets, of which each thread holds a line, and what one tile does to them.
template <class T> class Block {
public:
    /// `components` is 3 for accelerations and 1 for potentials.
    Block(const Tiling& tiling, int components, const System<T>& system, const Int& first,
          const Int& end)
        : tiling_(tiling), components_(components), softening2_(system.softening2), first_(first),
          offsets_(lane_offsets(tiling.bodies)), targets_(system, indices(), end),
          sums_(components, zero()) {}

    Line<T> zero() const { return splat<T>(0, tiling_.bodies); }
    Line<index_type> indices() const { return first_ + local_id() + offsets_; }
    /// One line for each component.
    const std::vector<Var<Line<T>>>& sums() const { return sums_; }

    /// In f32 a pair costs 13 instructions.
    void sum_over(const Tile<T>& tile) {
        clear();
        when(!is_diagonal(tile), [&] {
            loop({.end = tile.length, .unroll = tiling_.unroll},
                 [&](const Int& j) { pull(pairs_with(tile[j]), tile[j]); });
        });
        // A guard costs a quarter more, so it runs only on the diagonal, and where two bodies at
        // one point have spoilt the unguarded sums.
        when(is_diagonal(tile) || is_spoilt(), [&] {
            clear();
            loop({.end = tile.length, .unroll = 2}, [&](const Int& j) { pull_guarded(tile, j); });
        });
    }

protected:
    /// Whether the tile holds some of the targets.
    Expr<bool> is_diagonal(const Tile<T>& tile) const {
        return tile.start < first_ + tiling_.block() && first_ < tile.start + tile.length;
    }
    Expr<bool> is_spoilt() const { return isnan(sum(0 * sums_[0])); }
    Pairs<T> pairs_with(const Line<T>& source) const {
        return {targets_, source, softening2_, components_};
    }

    void clear() {
        for (auto& each : sums_) each = 0;
    }

    void pull_guarded(const Tile<T>& tile, const Int& j) {
        const auto is_self = tile.start - first_ - local_id() + j == offsets_;
        pull(pairs_with(tile[j]).without_coincident_and(is_self), tile[j]);
    }

    Tiling tiling_;
    int components_;
    Expr<T> softening2_;
    Int first_;
    Line<index_type> offsets_;
    Targets<T> targets_;
    std::vector<Var<Line<T>>> sums_;

private:
    void pull(const Pairs<T>& pairs, const Line<T>& source) {
        for (int c = 0; c < components_; ++c) sums_[c] += pairs.term(source[mass_lane], c);
    }
};

} // namespace quern::nbody::kernels
