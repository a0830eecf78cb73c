// The collision of one cell, as in Krüger et al. 2017, The Lattice Boltzmann Method.
#pragma once

#include <quern/lbm/scheme.hpp>
#include <quern/lbm/vectors.hpp>

#include <cmath>

namespace quern::lbm {

/// A cell before its collision.
template <Lattice Kind> class PlainCell {
public:
    static constexpr VelocitySet set{Kind};
    static constexpr std::size_t dimensions = set.dimensions();
    using Populations = std::array<double, set.size()>;

    template <class T> PlainCell(const Scheme& scheme, const T* populations) : scheme_(scheme) {
        u_ = scaled(scheme.force, 0.5);
        for (std::size_t i = 0; i < set.size(); ++i) {
            g_[i] = populations[i];
            excess_ += g_[i];
            u_ = plus(u_, scaled(c[i], g_[i]));
        }
    }

    double excess() const { return excess_; }
    const Vector& velocity() const { return u_; }

    Populations collided() const {
        Populations away{};
        Populations source{};
        for (std::size_t i = 0; i < set.size(); ++i) {
            const double along = dot(c[i], u_);
            const double push = dot(c[i], scheme_.force);
            const double w = set.weight(i);
            away[i] = g_[i] - w * (excess_ + 3 * along + 4.5 * along * along - 1.5 * dot(u_, u_));
            source[i] = w * (3 * (push - dot(u_, scheme_.force)) + 9 * along * push);
            // With half the force, what is away from equilibrium has no momentum.
            away[i] += source[i] / 2;
        }
        auto after = kept_of(away);
        for (std::size_t i = 0; i < set.size(); ++i) after[i] += g_[i] - away[i] + source[i];
        return after;
    }

private:
    using Matrix = std::array<Vector, 3>;

    static constexpr auto c = [] {
        std::array<Vector, set.size()> steps{};
        for (std::size_t i = 0; i < set.size(); ++i)
            for (std::size_t a = 0; a < 3; ++a) steps[i][a] = static_cast<double>(set[i][a]);
        return steps;
    }();

    /// What the collision leaves of the part that is away from equilibrium.
    Populations kept_of(const Populations& away) const {
        const double time = relaxation_time(away);
        if (scheme_.collision == Collision::regularised) return rebuilt(away, 1 - 1 / time);
        const double odd_time =
            scheme_.collision == Collision::trt ? 0.5 + scheme_.magic / (time - 0.5) : time;
        Populations kept{};
        for (std::size_t i = 0; i < set.size(); ++i) {
            const double opposite = away[VelocitySet::opposite(i)];
            kept[i] = (1 - 1 / time) * (away[i] + opposite) / 2 +
                      (1 - 1 / odd_time) * (away[i] - opposite) / 2;
        }
        return kept;
    }

    static Matrix second_moment(const Populations& g) {
        Matrix moment{};
        for (std::size_t i = 0; i < set.size(); ++i)
            for (std::size_t a = 0; a < dimensions; ++a)
                moment[a] = plus(moment[a], scaled(c[i], c[i][a] * g[i]));
        return moment;
    }

    /// The strain rate S is -3 stress / 2 time, and the time is 3 (viscosity + C² |S|) + 1/2.
    double relaxation_time(const Populations& away) const {
        const double bare = 3 * scheme_.viscosity + 0.5;
        if (scheme_.smagorinsky == 0) return bare;
        double squares = 0;
        for (const auto& row : second_moment(away)) squares += dot(row, row);
        const double strain_by_time = 1.5 * std::sqrt(2 * squares);
        const double eddies = 3 * scheme_.smagorinsky * scheme_.smagorinsky * strain_by_time;
        return bare / 2 + std::sqrt(bare * bare / 4 + eddies);
    }

    /// Hermite's series with no other term than `share` of the shear stress.
    Populations rebuilt(const Populations& away, double share) const {
        auto shear = second_moment(away);
        const double trace = shear[0][0] + shear[1][1] + shear[2][2];
        for (std::size_t a = 0; a < dimensions; ++a) shear[a][a] -= trace / dimensions;
        Populations series{};
        for (std::size_t i = 0; i < set.size(); ++i)
            for (std::size_t a = 0; a < dimensions; ++a)
                series[i] += share * set.weight(i) * 4.5 * c[i][a] * dot(c[i], shear[a]);
        return series;
    }

    const Scheme& scheme_;
    Populations g_{};
    double excess_ = 0;
    Vector u_{};
};

/// Calls `function` with the lattice as a std::integral_constant.
template <class Function> decltype(auto) visit_lattice(Lattice lattice, const Function& function) {
    using enum Lattice;
    if (lattice == d2q9) return function(std::integral_constant<Lattice, d2q9>{});
    if (lattice == d3q19) return function(std::integral_constant<Lattice, d3q19>{});
    return function(std::integral_constant<Lattice, d3q27>{});
}

} // namespace quern::lbm
