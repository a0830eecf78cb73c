#pragma once

#include "cpu/highway_tree/walk.hpp"

#include <quern/provider.hpp>

namespace quern::highway_tree {

template <class T> class TreePlan final : public Plan {
public:
    TreePlan(const Request& request, simd::InstructionSet set)
        : sums_potentials_(request.operation() == "nbody.tree_potentials"),
          kernels_(kernels_for<T>(set, sums_potentials_)),
          g_(sums_potentials_ ? -request.attribute<double>("G") : request.attribute<double>("G")),
          softening_(request.attribute<double>("softening")),
          theta_(std::abs(request.attribute<double>("theta"))) {}

    void run(const Call& call) const override {
        const auto count = static_cast<std::uint32_t>(call.input(1).size());
        if (count == 0) return;
        // A list may point past the last leaf, though nothing there is read.
        const auto bodies = call.scratch((count + leaf_size) * sizeof(Body<T>));
        const auto rows = call.scratch(count * sizeof(std::uint32_t));
        const SortedBodies<T> sorted{bodies.data<Body<T>>(), rows.data<std::uint32_t>()};
        const auto unit = pack(call.input(0), call.input(1), sorted);
        if (!unit) {
            for (Index i = 0; i < call.output(0).size(); ++i)
                call.output(0).at<T>(i) = std::numeric_limits<T>::quiet_NaN();
            return;
        }
        sum_groups(Tree<T>(sorted, count, theta_, call), g_ * *unit, call);
    }

private:
    /// Returns the unit of mass, in which their sum cannot overflow. Empty if a number is not
    /// finite.
    static std::optional<double> pack(Operand positions, Operand masses,
                                      const SortedBodies<T>& sorted) {
        const Index count = masses.size();
        const Index body_stride = positions.stride(0);
        const Index axis_stride = positions.stride(1);
        const Index mass_stride = masses.stride(0);
        const T* const position = positions.data<T>();
        const T* const mass = masses.data<T>();
        T heaviest = 0;
        for (Index i = 0; i < count; ++i) {
            const T* const x = position + i * body_stride;
            const Body<T> body{{x[0], x[axis_stride], x[2 * axis_stride]}, mass[i * mass_stride]};
            for (const T number : std::bit_cast<std::array<T, 4>>(body))
                if (!std::isfinite(number)) return std::nullopt;
            heaviest = std::max(heaviest, std::abs(body.mass));
            sorted.bodies[i] = body;
            sorted.rows[i] = static_cast<std::uint32_t>(i);
        }
        const auto unit = static_cast<T>(2 * std::bit_ceil(static_cast<std::uint64_t>(count)));
        if (std::isfinite(heaviest * unit)) return 1;
        for (auto& body : std::span(sorted.bodies, count)) body.mass /= unit;
        return unit;
    }

    void sum_groups(const Tree<T>& tree, double factor, const Call& call) const {
        constexpr Index piece_size = 4;
        constexpr std::size_t work_between_reports = 1 << 19;
        const auto groups = tree.groups();
        const Index count = std::ssize(groups);
        std::atomic<std::size_t> work = 0;
        call.host().parallel_for((count + piece_size - 1) / piece_size, [&](Index piece) {
            Walk<T> walk(tree, kernels_, static_cast<T>(softening_ * softening_));
            const Index first = piece * piece_size;
            for (Index i = first; i < std::min(first + piece_size, count); ++i)
                store(walk.sum(groups[i]), tree.cells()[groups[i]].node, tree.sorted(), factor,
                      call.output(0));
            const auto before = work.fetch_add(walk.work(), std::memory_order_relaxed);
            if (before % work_between_reports + walk.work() >= work_between_reports)
                call.report(static_cast<double>(first) / static_cast<double>(count));
        });
    }

    void store(const Group<T>& group, const Node& node, const SortedBodies<T>& sorted,
               double factor, Operand output) const {
        const bool is_pile = group.count < node.count;
        const auto within = is_pile && sums_potentials_ && softening_ > 0
                                ? masses_of_others(sorted.of(node))
                                : std::vector<double>();
        const Index parts = sums_potentials_ ? 1 : 3;
        const Index part_stride = sums_potentials_ ? 0 : output.stride(1);
        for (std::size_t i = 0; i < node.count; ++i) {
            T* const row = output.data<T>() + sorted.rows[node.first + i] * output.stride(0);
            const double own = within.empty() ? 0 : within[i] / softening_;
            for (Index part = 0; part < parts; ++part)
                row[part * part_stride] =
                    static_cast<T>(factor * (group.sums[part][is_pile ? 0 : i] + own));
        }
    }

    /// Summed from both ends: taking a heavy body from the total would leave only its rounding.
    static std::vector<double> masses_of_others(std::span<const Body<T>> pile) {
        std::vector<double> others(pile.size());
        long double before = 0;
        long double after = 0;
        for (std::size_t i = 0, j = pile.size() - 1; i < pile.size(); ++i, --j) {
            others[i] += static_cast<double>(before);
            others[j] += static_cast<double>(after);
            before += pile[i].mass;
            after += pile[j].mass;
        }
        return others;
    }

    bool sums_potentials_;
    Kernels<T> kernels_;
    /// With the sign of the result.
    double g_;
    double softening_;
    double theta_;
};

} // namespace quern::highway_tree
