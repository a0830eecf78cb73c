// Kepler's equation in universal variables (Danby 1988, Fundamentals of Celestial Mechanics), with
// the first distance as the unit of length and the step as that of time. It has no branch, so S
// may be a number of type T, a vector of them, or a traced one.
#pragma once

#include "nbody/integrators/words.hpp"

namespace quern::nbody::integrators::kepler {

/// u^k times Stumpff's c_k(binding · u²). On an ellipse they go as sin E, 1 - cos E and E - sin E.
template <class S> struct Functions {
    S g1, g2, g3;
};

template <class S> struct Orbit {
    /// The radial velocity.
    S rise;
    /// G times the mass.
    S pull;
    /// -2 times the energy.
    S binding;
    /// `pull` over the step, the first distance, and the step over that. The step itself is not
    /// used again: products with one such as 0.3 round more often one way, and the energy drifts.
    S pull_rate, length, tau;

    S time(const S& u, const Functions<S>& g) const {
        return u + (rise * g.g2 + (pull - binding) * g.g3);
    }
    S distance(const S& g1, const S& g2) const { return 1 + (rise * g1 + (pull - binding) * g2); }
    /// Of the distance, by u.
    S slope(const Functions<S>& g) const {
        return rise * (1 - binding * g.g2) + (pull - binding) * g.g1;
    }
};

template <class S>
Orbit<S> orbit_of(const Triple<S>& x, const Triple<S>& v, const S& distance, const S& mu,
                  const S& dt) {
    const S inverse = 1 / distance;
    const S tau = dt * inverse;
    const S fall = mu * inverse * tau;
    const S pull = fall * tau;
    return {dot(x, v) * inverse * tau,
            pull,
            2 * pull - dot(v, v) * tau * tau,
            fall * inverse,
            distance,
            tau};
}

constexpr long double inverse_factorial(int n) { return n < 2 ? 1 : inverse_factorial(n - 1) / n; }
template <class T, int N> inline constexpr T term = static_cast<T>(inverse_factorial(N));
/// What rounding takes from a term. Left out, it too would let the energy drift.
template <class T, int N>
inline constexpr T lost = static_cast<T>(inverse_factorial(N) - term<T, N>);

/// 1/N! - z/(N + 2)! + z²/(N + 4)! ...
template <class T, int N, class S> S series_from(const S& z) {
    const auto four_terms = [&z]<int M>(std::integral_constant<int, M>) -> S {
        return (term<T, M> - z * term<T, M + 2>)+z * z * (term<T, M + 4> - z * term<T, M + 6>);
    };
    const S first = four_terms(std::integral_constant<int, N>{});
    if constexpr (sizeof(T) == sizeof(float))
        return first;
    else
        return first + z * z * (z * z) * four_terms(std::integral_constant<int, N + 8>{});
}

/// Exact to rounding where |binding| · u² ≤ 1.
template <class T, class S> Functions<S> functions_at(const S& u, const S& binding) {
    const S square = u * u;
    const S z = binding * square;
    const S c2 = T(0.5) - z * (term<T, 4> + (lost<T, 4> - z * series_from<T, 6>(z)));
    const S c3 = term<T, 3> + (lost<T, 3> - z * series_from<T, 5>(z));
    return {u - u * z * c3, square * c2, square * u * c3};
}

/// The y near 1 for which y + a·y² + b·y³ + c·y⁴ = 1, where a, √b and ∛c are small.
template <class S> S reverted(const S& a, const S& b, const S& c) {
    return (1 - a) + (2 * a * a - b) + (5 * a * (b - a * a) - c);
}

template <class T, class S> S first_guess(const Orbit<S>& orbit) {
    return reverted<S>(T(0.5) * orbit.rise, term<T, 3> * (orbit.pull - orbit.binding),
                       -term<T, 4> * orbit.rise * orbit.binding);
}

template <class S> struct Estimate {
    S u, g1, g2;
    /// Each is at most 1 if the functions are exact to rounding.
    S miss, reach;
};

/// One step of fifth order. The addition theorems carry the functions along.
template <class T, class S> Estimate<S> improved(const Orbit<S>& orbit, const S& u) {
    const S& binding = orbit.binding;
    const auto g = functions_at<T>(u, binding);
    const S inverse = 1 / orbit.distance(g.g1, g.g2);
    const S d = (1 - orbit.time(u, g)) * inverse;
    const S slope = orbit.slope(g) * inverse;
    const S pull = orbit.pull * inverse;
    const S square = d * d;
    const S du = d * reverted<S>(T(0.5) * slope * d, term<T, 3> * (pull - binding) * square,
                                 -term<T, 4> * binding * (slope * d) * square);
    const S z = binding * du * du;
    const S h1 = du - du * term<T, 3> * z;
    const S h2 = du * du * (T(0.5) - term<T, 4> * z);
    const S g0 = 1 - binding * g.g2;
    // The error goes as the fifth power of d, measured by the fastest of the orbit's rates.
    constexpr T strictness = sizeof(T) == sizeof(float) ? 2e3 : 1e7;
    const S z0 = binding * u * u;
    return {u + du, g.g1 + (g0 * h1 - binding * g.g1 * h2), g.g2 + (g.g1 * h1 + g0 * h2),
            strictness * square * (1 + slope * slope + pull + binding * binding),
            z0 * z0 + T(0.0625) * inverse * inverse};
}

template <class S> struct Motion {
    Triple<S> x, v;
};

/// By Gauss's f and g functions. Whatever u is, they give a point of the same orbit.
template <class S>
Motion<S> moved(const Motion<S>& from, const Orbit<S>& orbit, const S& g1, const S& g2) {
    const auto changed = [&from](const Triple<S>& old, const S& of_x, const S& of_v) {
        const auto& [x, v] = from;
        return old +
               Triple<S>{of_x * x.x + of_v * v.x, of_x * x.y + of_v * v.y, of_x * x.z + of_v * v.z};
    };
    const S inverse = 1 / orbit.distance(g1, g2);
    const S fall = -orbit.pull * g2;
    return {changed(from.x, fall, orbit.length * (orbit.tau * (g1 + orbit.rise * g2))),
            changed(from.v, -orbit.pull_rate * g1 * inverse, fall * inverse)};
}

} // namespace quern::nbody::integrators::kepler
