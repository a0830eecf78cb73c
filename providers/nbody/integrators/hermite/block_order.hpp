// Block time steps. A body on level L steps by dt / 2^L, and is due at each multiple of that. So
// with the deepest level first, the bodies that are due at any time are the first few, and only
// those need sorting again.
#pragma once

#include "nbody/integrators/space.hpp"

#include <bit>
#include <numeric>

// NOLINTBEGIN(performance-unnecessary-value-param): on the host they are pointers and numbers
namespace quern::nbody::integrators {

/// Time within a step counts in ticks, which are the steps of this level. In f32, the jerk of a
/// pair that needed more would soon overflow.
template <class T> inline constexpr Index deepest_level = sizeof(T) == 4 ? 40 : 60;
template <class T> inline constexpr Index whole_step = Index{1} << deepest_level<T>;

inline Array<Index> indices_on(const std::vector<Index>& indices, const Device& device) {
    return {Tensor::from(indices, {std::ssize(indices)}, device), device};
}

template <class Space> class BlockOrder {
    using T = typename Space::Real;
    static constexpr Index levels = deepest_level<T> + 1;
    static constexpr Index most_chunks = 256;

public:
    BlockOrder(const Space& space, Index count)
        : space_(space), bodies_({count}, space.device()), unsorted_({count}, space.device()),
          levels_({count}, space.device()),
          tallies_({std::min(most_chunks, divide_up(count, 64)) * levels}, space.device()) {
        std::vector<Index> all(count);
        std::iota(all.begin(), all.end(), 0);
        everyone_ = indices_on(all, space.device());
    }

    /// 0, 1, 2 ...
    const Array<Index>& everyone() const { return everyone_; }
    /// The deepest first.
    const Array<Index>& bodies() const { return bodies_; }
    /// By body.
    const Array<Index>& body_levels() const { return levels_; }

    Index deepest() const {
        Index level = levels - 1;
        while (level > 0 && counts_[level] == 0) --level;
        return level;
    }

    Index due_at(Index tick) const {
        return std::accumulate(counts_.begin() + shallowest_at(tick), counts_.end(), Index{0});
    }

    /// Puts each body on the first level whose step is no longer than it wants.
    void start(const Array<T>& wanted, double dt) {
        bodies_ = everyone_;
        sort(bodies_.size(), 0, wanted, dt);
    }

    /// The same for those that were due, and among the levels that begin a step at that tick.
    void renew(Index tick, const Array<T>& wanted, double dt) {
        sort(due_at(tick), shallowest_at(tick), wanted, dt);
    }

private:
    static Index shallowest_at(Index tick) {
        return deepest_level<T> - std::countr_zero(static_cast<std::uint64_t>(tick));
    }

    /// A stable counting sort. Each chunk of bodies is one turn of a loop, with tallies of its own.
    void sort(Index count, Index shallowest, const Array<T>& wanted, double dt) {
        const Index length = std::max<Index>(64, divide_up(count, most_chunks));
        const Index chunks = divide_up(count, length);
        space_.each({"nbody.blocks.tally", chunks, 8 * length}, tally, count, length,
                    writes(tallies_), writes(levels_), writes(unsorted_), bodies_, wanted,
                    shallowest, std::ldexp(std::abs(dt), -static_cast<int>(shallowest)));
        if constexpr (Space::is_host) {
            find_places(tallies_.data(), chunks, shallowest);
        } else {
            const auto used = tallies_.tensor().slice(0, 0, chunks * levels);
            auto tallies = used.template to_vector<Index>();
            find_places(tallies.data(), chunks, shallowest);
            if (counts_[deepest()] < count)
                used.copy_from(Tensor::from(tallies, used.shape(), used.device().runtime().host()));
        }
        if (counts_[deepest()] == count) return;
        space_.each({"nbody.blocks.deal", chunks, 2 * length}, deal, count, length, writes(bodies_),
                    writes(tallies_), unsorted_, levels_);
    }

    /// Turns each tally into the place of the first body that it counts.
    void find_places(Index* tallies, Index chunks, Index shallowest) {
        Index place = 0;
        for (Index level = levels - 1; level >= shallowest; --level) {
            const Index first = place;
            for (Index chunk = 0; chunk < chunks; ++chunk)
                place += std::exchange(tallies[chunk * levels + level], place);
            counts_[level] = place - first;
        }
    }

    static constexpr auto tally = [](auto chunk, auto count, auto length, auto tallies,
                                     auto level_of, auto unsorted, auto bodies, auto wanted,
                                     auto shallowest, auto longest) {
        count_up(shallowest, levels, [&](auto level) { tallies[chunk * levels + level] = 0; });
        count_up(chunk * length, min(count, (chunk + 1) * length), [&](auto place) {
            const auto body = value(bodies[place]);
            auto level = variable(converted<Index>(shallowest));
            auto step = variable(longest);
            repeat_while([&] { return step > wanted[body] && level < deepest_level<T>; },
                         [&] {
                             level = level + 1;
                             step = step / 2;
                         });
            level_of[body] = level;
            unsorted[place] = body;
            tallies[chunk * levels + level] = tallies[chunk * levels + level] + 1;
        });
    };

    static constexpr auto deal = [](auto chunk, auto count, auto length, auto bodies, auto places,
                                    auto unsorted, auto level_of) {
        count_up(chunk * length, min(count, (chunk + 1) * length), [&](auto old_place) {
            const auto body = value(unsorted[old_place]);
            const auto slot = chunk * levels + level_of[body];
            const auto place = value(places[slot]);
            bodies[place] = body;
            places[slot] = place + 1;
        });
    };

    Space space_;
    Array<Index> everyone_;
    Array<Index> bodies_;
    Array<Index> unsorted_;
    Array<Index> levels_;
    Array<Index> tallies_;
    std::array<Index, levels> counts_{};
};

} // namespace quern::nbody::integrators
// NOLINTEND(performance-unnecessary-value-param)
