// Takes each pair once, for both of its bodies: 17 instructions in f32, in place of twice 13.
#pragma once

#include "nbody/kernels/block.hpp"

namespace quern::nbody::kernels {

/// The threads go round a tile in step, so that no two are at one source, and each source collects
/// what it feels in shared memory. Where the tile is part of the block, half the way round meets
/// each pair once.
template <class T> class MutualBlock : public Block<T> {
public:
    MutualBlock(const Tiling& tiling, int components, const System<T>& system, const Int& first,
                const Int& end)
        : Block<T>(tiling, components, system, first, end), width_(components == 1 ? 1 : 4),
          felt_(tiling.tile() * width_), needs_care_(1) {
        when(local_id() == 0, [&] { needs_care_[0] = 0; });
    }

    /// The tile lies within the block, or after it.
    void sum_over(const Tile<T>& tile) {
        const int half_round = tiling_.half_round();
        const Int steps = select(this->is_diagonal(tile), Int(half_round), group_size());
        when(!vote_for_care(is_far_out(tile)), [&] { go_round(tile, steps, false); });
        when(vote_for_care(this->is_spoilt()), [&] { go_round(tile, steps, true); });

        // Half a round leaves out a thread's own bodies, and those of the few threads opposite.
        when(this->is_diagonal(tile), [&] {
            const int last = group_size() - half_round;
            loop({half_round + 1, last + 1, 1, 1}, [&](const Int& step) {
                for (int k = 0; k < tiling_.sources; ++k)
                    this->pull_guarded(tile, source_at(select(step == last, 0, step), k));
            });
        });
    }

    /// Calls `take(source, component, sum)` with what the block did to each source of the tile.
    template <class Take> void hand_out_reactions(const Tile<T>& tile, const Take& take) const {
        loop({local_id(), tile.length, group_size()}, [&](const Int& j) {
            const Line<T> felt = felt_by(j);
            for (int c = 0; c < components_; ++c)
                take(tile.start + j, c, components_ == 3 ? -felt[c] : felt[c]);
        });
    }

private:
    using Block<T>::tiling_, Block<T>::components_, Block<T>::targets_;

    static Int source_at(const Int& step, int k) {
        return k * group_size() + ((local_id() + step) & (group_size() - 1));
    }
    auto felt_by(const Int& j) const { return felt_.line(j * width_, width_); }

    /// Whether any thread of the group has asked for care, at this tile or an earlier one.
    Expr<bool> vote_for_care(const Expr<bool>& is_needed) const {
        when(is_needed, [&] { atomic_or(needs_care_[0], 1); });
        barrier();
        const auto outcome = needs_care_[0] != 0;
        barrier();
        return outcome;
    }

    /// Whether this thread's targets or sources allow a distance whose inverse cubed underflows. An
    /// overflow needs no foresight, since it spoils the sums.
    Expr<bool> is_far_out(const Tile<T>& tile) const {
        if (components_ == 1) return false;
        const auto larger = [](const Expr<T>& a, const Expr<T>& b) { return max(a, b); };
        Var<T> extent = sqrt(this->softening2_);
        for (int axis = 0; axis < 3; ++axis) {
            extent = max(extent, reduce(fabs(targets_.coordinate(axis)), larger));
            for (int k = 0; k < tiling_.sources; ++k)
                extent = max(extent, fabs(tile[source_at(0, k)][axis]));
        }
        return extent > quick_extent<T>;
    }

    void go_round(const Tile<T>& tile, const Int& steps, bool takes_care) {
        this->clear();
        for (int k = 0; k < tiling_.sources; ++k) felt_by(source_at(0, k)) = 0;
        barrier();
        // Compilers unroll no loop of unknown length that holds a barrier.
        const int unroll = takes_care ? 1 : tiling_.unroll;
        loop({0, steps, unroll, 1}, [&](const Int& done) {
            for (int step = 1; step <= unroll; ++step) {
                for (int k = 0; k < tiling_.sources; ++k)
                    meet(tile, source_at(done + step, k), takes_care);
                barrier();
            }
        });
    }

    void meet(const Tile<T>& tile, const Int& j, bool takes_care) {
        const auto source = tile[j];
        const auto all = this->pairs_with(source);
        const auto pairs = takes_care ? all.without_coincident_and(false) : all;
        const auto term = [&](const auto& mass, int c) {
            return takes_care ? pairs.term(mass, c) : pairs.quick_term(mass, c);
        };
        const Line<T> before = felt_by(j);
        std::vector<Expr<T>> after;
        for (int c = 0; c < components_; ++c) {
            this->sums_[c] += term(source[mass_lane], c);
            const auto reactions = term(targets_.mass(), c);
            Var<T> felt = before[c];
            for (int b = 0; b < tiling_.bodies; ++b) felt += reactions[b];
            after.push_back(felt);
        }
        if (width_ > components_) after.push_back(before[components_]);
        felt_by(j) = make_line(after);
    }

    /// A lane for each component, and perhaps a spare one.
    int width_;
    Shared<T> felt_;
    Shared<std::uint32_t> needs_care_;
};

} // namespace quern::nbody::kernels
