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
        const double time = relaxation_time(away);
        if (scheme_.collision == Collision::regularised) return regularised(away, 1 - 1 / time);
        const double odd_time =
            scheme_.collision == Collision::trt ? 0.5 + scheme_.magic / (time - 0.5) : time;
        Populations after{};
        for (std::size_t i = 0; i < set.size(); ++i) {
            const double opposite = away[VelocitySet::opposite(i)];
            after[i] = g_[i] + source[i] - (away[i] + opposite) / 2 * (1 / time) -
                       (away[i] - opposite) / 2 * (1 / odd_time);
        }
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

    /// Hermite's series for the equilibrium, `share` of the shear stress and half the force. The
    /// terms above the second order follow from those (Malaspinas 2015, arXiv:1505.06900).
    Populations regularised(const Populations& away, double share) const {
        auto shear = second_moment(away);
        const double trace = shear[0][0] + shear[1][1] + shear[2][2];
        for (std::size_t a = 0; a < dimensions; ++a) shear[a][a] -= trace / dimensions;

        // The powers 0 to 2 of each part of the velocity, and their first two derivatives.
        const auto powers = [](double u) {
            return Matrix{{{1, u, u * u}, {0, 1, 2 * u}, {0, 0, 2}}};
        };
        const auto x = powers(u_[0]);
        const auto y = powers(u_[1]);
        const auto z = powers(u_[2]);
        const auto& force = scheme_.force;
        Populations series{};
        for (std::size_t p = 0; p < 3; ++p)
            for (std::size_t q = 0; q < 3; ++q)
                for (std::size_t r = 0; r < (dimensions == 3 ? 3 : 1); ++r) {
                    const auto d = [&](int a, int b, int e) { return x[a][p] * y[b][q] * z[e][r]; };
                    const double stress = (shear[0][0] * d(2, 0, 0) + shear[1][1] * d(0, 2, 0) +
                                           shear[2][2] * d(0, 0, 2)) /
                                              2 +
                                          shear[0][1] * d(1, 1, 0) + shear[0][2] * d(1, 0, 1) +
                                          shear[1][2] * d(0, 1, 1);
                    double term = p + q + r == 0 ? excess_ : d(0, 0, 0) + share * stress;
                    if (p + q + r <= 2)
                        term += dot(force, {d(1, 0, 0), d(0, 1, 0), d(0, 0, 1)}) / 2;
                    for (std::size_t i = 0; i < set.size(); ++i)
                        series[i] += term * basis[p][q][r][i];
                }
        return series;
    }

    /// The populations of each product of Hermite polynomials. D3Q19 shares out those of the
    /// corners, so that the moments that it has stay as in D3Q27.
    static constexpr auto basis = [] {
        // For the steps -1, 0 and 1.
        constexpr Matrix hermite{{{1. / 6, 2. / 3, 1. / 6}, {-0.5, 0, 0.5}, {0.5, -1, 0.5}}};
        std::array<std::array<std::array<Populations, 3>, 3>, 3> all{};
        for (std::size_t n = 0; n < 27; ++n)
            for (std::size_t i = 0; i < set.size(); ++i) {
                const std::array order{n / 9, n / 3 % 3, n % 3};
                double own = 1;
                double corners = Kind == Lattice::d3q19 ? -1 : 0;
                for (std::size_t a = 0; a < dimensions; ++a) {
                    const auto& h = hermite[order[a]];
                    own *= h[set[i][a] + 1];
                    corners *= set[i][a] == 0 ? -h[0] - h[2] : h[set[i][a] + 1];
                }
                all[order[0]][order[1]][order[2]][i] = own + corners;
            }
        return all;
    }();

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
