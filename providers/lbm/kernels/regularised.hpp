// The recursive regularised collision (Malaspinas 2015, arXiv:1505.06900): every moment follows
// from the density, the velocity and the shear stress.
#pragma once

#include <quern/lbm/velocity_set.hpp>

#include <cmath>
#include <optional>
#include <utility>
#include <vector>

namespace quern::lbm::kernels {

/// `Collider` has `excess()`, `velocity()`, `stress(a, b)`, `fused(a, b, c)`, and
/// `pushed_on(moment, a)` and `pushed_on(moment, a, b)`, which add half of the force's part.
///
/// Moments are numbered as the directions are: a step of 1 along an axis stands for the order 1 in
/// it, and one of -1 for the order 2.
template <class V, class Collider> class Regulariser {
public:
    /// `kept` is the share of the shear stress that the collision leaves.
    Regulariser(const VelocitySet& set, const Collider& cell, const V& kept)
        : set_(set), cell_(cell), u_(cell.velocity()), kept_(kept) {}

    /// Calls `store(direction, population times unit)` in order. Hermite's coefficients become
    /// moments, and those become populations, one axis at a time.
    template <class Store> void collide(const Store& store, double unit = 1) const {
        std::vector<std::optional<V>> m;
        m.reserve(set_.size());
        for (std::size_t i = 0; i < set_.size(); ++i) m.emplace_back(hermite(set_[i]));
        for_each_line([&](std::size_t zeroth, std::size_t /*first*/, std::size_t second) {
            m[second].emplace(cell_.fused(*m[zeroth], 1. / 3, *m[second]));
        });
        for_each_line([&](std::size_t zeroth, std::size_t first, std::size_t second) {
            const V back = *m[second] - *m[first];
            m[zeroth].emplace(*m[zeroth] - *m[second]);
            m[first].emplace(*m[second] + *m[first]);
            m[second].emplace(back);
        });
        for (std::size_t i = 0; i < set_.size(); ++i) {
            const V& value = *m[i]; // NOLINT(bugprone-unchecked-optional-access): none is empty
            store(i,
                  value * std::ldexp(unit, static_cast<int>(std::ranges::count(set_[i], 0)) - 3));
        }
    }

private:
    using Axes = std::vector<std::size_t>;

    /// After the collision. The trace of the stress goes at once, which damps sound.
    V shear(std::size_t a, std::size_t b) const {
        if (a != b) return kept_ * cell_.stress(a, b);
        std::optional<V> trace(cell_.stress(0, 0));
        for (std::size_t c = 1; c < u_.size(); ++c) trace.emplace(*trace + cell_.stress(c, c));
        return kept_ * cell_.fused(*trace, -1 / static_cast<double>(u_.size()), cell_.stress(a, a));
    }

    V product(const Axes& axes) const {
        std::optional<V> all(u_[axes[0]]);
        for (std::size_t k = 1; k < axes.size(); ++k) all.emplace(*all * u_[axes[k]]);
        return *all;
    }

    /// The product of velocities, and that with each pair of them replaced by the shear.
    V hermite(const Cell& step) const {
        const auto order = [&](std::size_t a) { return static_cast<std::size_t>(step[a] + 3) % 3; };
        Axes axes;
        for (std::size_t a = 0; a < u_.size(); ++a) axes.insert(axes.end(), order(a), a);
        if (axes.empty()) return cell_.excess();
        if (axes.size() == 1) return cell_.pushed_on(u_[axes[0]], axes[0]);
        if (const auto a = axes[0], b = axes[1]; axes.size() == 2)
            return cell_.pushed_on(cell_.fused(u_[a], u_[b], shear(a, b)), a, b);
        std::optional<V> sum(product(axes));
        for (std::size_t a = 0; a < u_.size(); ++a)
            for (std::size_t b = a; b < u_.size(); ++b) {
                const std::size_t pairs = a == b ? order(a) / 2 : order(a) * order(b);
                if (pairs == 0) continue;
                auto others = axes;
                for (const auto taken : {a, b}) others.erase(std::ranges::find(others, taken));
                const V all =
                    pairs == 1 ? shear(a, b) : V(shear(a, b) * static_cast<double>(pairs));
                sum.emplace(cell_.fused(all, product(others), *sum));
            }
        return *sum;
    }

    /// Calls `body` with each three directions that differ only by 0, 1 and -1 along an axis.
    template <class Body> void for_each_line(const Body& body) const {
        for (std::size_t axis = 0; axis < u_.size(); ++axis)
            for (std::size_t i = 1; i < set_.size(); ++i) {
                auto step = set_[i];
                if (std::exchange(step[axis], 0) != 1) continue;
                std::size_t middle = 0;
                while (set_[middle] != step) ++middle;
                body(middle, i, set_.mirrored(i, 1U << axis));
            }
    }

    const VelocitySet& set_;
    const Collider& cell_;
    std::vector<V> u_;
    V kept_;
};

} // namespace quern::lbm::kernels
