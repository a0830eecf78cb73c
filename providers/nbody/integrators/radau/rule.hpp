// The constants of Gauss-Radau collocation at eight nodes, found while compiling. Over a step that
// runs from 0 to 1, the acceleration is a polynomial in Newton's form:
//
//     a(s) = a(0) + g[0] s + g[1] s (s - c[0]) + ... + g[6] s (s - c[0]) ... (s - c[5]).
#pragma once

#include <array>

namespace quern::nbody::integrators {

inline constexpr int radau_terms = 7;

/// The nodes are rounded to T first, and all else follows from the rounded ones. Constants that
/// disagreed in their last bits would err the same way in each step, and the energy would drift.
template <class T> class RadauRule {
public:
    /// A weight for each g.
    using Weights = std::array<T, radau_terms>;

    constexpr RadauRule() {
        for (int k = 0; k < radau_terms; ++k) nodes[k] = static_cast<T>(find_node(k));
        for (int k = 0; k < radau_terms; ++k) weigh(k, basis(k));
        for (int k = 0; k < radau_terms; ++k) find_residuals(k, basis(k));
        for (int m = 0; m < radau_terms; ++m) convert_power(m);
    }

    /// The c above.
    Weights nodes{};
    /// For each node c, the integral of a - a(0) up to it over c, and the double integral over c².
    std::array<Weights, radau_terms> node_velocity{};
    std::array<Weights, radau_terms> node_position{};
    /// The same for the whole step.
    Weights velocity{};
    Weights position{};
    /// What those two get wrong, through their own rounding and that of the `differences`.
    Weights velocity_low{};
    Weights position_low{};
    /// a(1/2) - a(0), and a(1) - a(0).
    Weights middle{};
    Weights end{};
    /// The coefficient of (s - 1)^(m + 1) in a.
    std::array<Weights, radau_terms> end_powers{};
    /// Each g from the coefficients of s, s², ...
    std::array<Weights, radau_terms> from_powers{};
    /// With e = (a(c[n]) - a(0)) / c[n], g[n] = w[0] (e - g[0]) - w[1] g[1] - ..., for n above 0.
    std::array<Weights, radau_terms> differences{};

private:
    using Wide = long double;
    using Polynomial = std::array<Wide, radau_terms + 2>;

    /// P7 + P8 of Legendre, on the interval from 0 to 1.
    static constexpr Wide radau_polynomial(Wide s) {
        const Wide x = 2 * s - 1;
        Wide before = 1;
        Wide now = x;
        for (int n = 1; n <= radau_terms; ++n) {
            const Wide next = ((2 * n + 1) * x * now - n * before) / (n + 1);
            before = now;
            now = next;
        }
        return before + now;
    }

    /// By bisection of the k-th of 64 cells in which the sign changes.
    static constexpr Wide find_node(int k) {
        const auto changes = [](Wide a, Wide b) {
            return (radau_polynomial(a) < 0) != (radau_polynomial(b) < 0);
        };
        Wide width = 1.0L / 64;
        Wide left = width;
        while (!changes(left, left + width) || k-- > 0) left += width;
        for (int bit = 0; bit < 70; ++bit) {
            width /= 2;
            if (!changes(left, left + width)) left += width;
        }
        return left;
    }

    static constexpr Polynomial times_root(const Polynomial& p, Wide root) {
        Polynomial product{};
        for (int m = 0; m <= radau_terms; ++m) {
            product[m + 1] += p[m];
            product[m] -= root * p[m];
        }
        return product;
    }

    /// What g[k] multiplies.
    constexpr Polynomial basis(int k) const {
        Polynomial term{0, 1};
        for (int n = 0; n < k; ++n) term = times_root(term, nodes[n]);
        return term;
    }

    /// p integrated so many times from 0 to s, over s to that power.
    static constexpr Wide integral(const Polynomial& p, int times, Wide s) {
        Wide sum = 0;
        for (int m = radau_terms; m >= 0; --m)
            sum = sum * s + p[m] / ((times > 0 ? m + 1 : 1) * (times > 1 ? m + 2 : 1));
        return sum;
    }

    constexpr void weigh(int k, const Polynomial& term) {
        for (int n = 0; n < radau_terms; ++n) {
            node_velocity[n][k] = static_cast<T>(integral(term, 1, nodes[n]));
            node_position[n][k] = static_cast<T>(integral(term, 2, nodes[n]));
        }
        velocity[k] = static_cast<T>(integral(term, 1, 1));
        position[k] = static_cast<T>(integral(term, 2, 1));
        middle[k] = static_cast<T>(integral(term, 0, 0.5L));
        end[k] = static_cast<T>(integral(term, 0, 1));

        Polynomial about_end{1, 1};
        for (int n = 0; n < k; ++n) about_end = times_root(about_end, Wide{nodes[n]} - 1);
        for (int m = 0; m < radau_terms; ++m) end_powers[m][k] = static_cast<T>(about_end[m + 1]);

        Wide weight = 1;
        for (int n = k - 1; n >= 0; --n) {
            weight /= Wide{nodes[k]} - nodes[n];
            differences[k][n] = static_cast<T>(weight);
        }
    }

    /// Takes a step with the rounded constants, under a force that is one term.
    constexpr void find_residuals(int k, const Polynomial& term) {
        Wide velocity_left = integral(term, 1, 1);
        Wide position_left = integral(term, 2, 1);
        std::array<Wide, radau_terms> g{};
        for (int n = k; n < radau_terms; ++n) {
            Wide slope = 1;
            for (int m = 0; m < k; ++m) slope *= Wide{nodes[n]} - nodes[m];
            g[n] = n == 0 ? slope : differences[n][0] * (slope - g[0]);
            for (int m = 1; m < n; ++m) g[n] -= differences[n][m] * g[m];
            velocity_left -= velocity[n] * g[n];
            position_left -= position[n] * g[n];
        }
        velocity_low[k] = static_cast<T>(velocity_left);
        position_low[k] = static_cast<T>(position_left);
    }

    /// The divided differences of s^m over the nodes.
    constexpr void convert_power(int m) {
        Polynomial rest{};
        rest[m] = 1;
        for (int k = 0; k <= m; ++k) {
            for (int n = m - 1; n >= k; --n) rest[n] += nodes[k] * rest[n + 1];
            from_powers[k][m] = static_cast<T>(rest[k]);
        }
    }
};

template <class T> inline constexpr RadauRule<T> radau_rule{};

} // namespace quern::nbody::integrators
