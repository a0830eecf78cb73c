// Moves a body along its conic, whatever the eccentricity and the time. Every loop is bounded.
#pragma once

#include "nbody/integrators/wisdom_holman/kepler_equation.hpp"

#include <limits>
#include <numbers>

namespace quern::nbody::integrators::kepler {

using std::cbrt;
using std::fmin;
using std::remainder;

/// For |binding| · u² up to 64.
template <class T, class S> Functions<S> functions_far(const S& u, const S& binding) {
    const auto doubled = [&binding](const Functions<S>& g) {
        return Functions<S>{2 * g.g1 * (1 - binding * g.g2), 2 * g.g1 * g.g1,
                            2 * (g.g3 + g.g1 * g.g2)};
    };
    return doubled(doubled(doubled(functions_at<T, S>(T(0.125) * u, binding))));
}

/// The root below `limit`, by Laguerre's method (Conway 1986, Celestial Mechanics 39, 199) within
/// a bracket.
template <class T, class S> S root_below(const Orbit<S>& orbit, const S& limit) {
    auto low = variable_beside(limit, T(0));
    auto high = variable(limit);
    auto u = variable(fmin(T(0.5) * limit, T(1)));
    auto turns = variable_beside(limit, 100);
    repeat_while([&] { return turns > 0; },
                 [&] {
                     const S now = value(u);
                     const auto g = functions_far<T>(now, orbit.binding);
                     const S late = orbit.time(now, g) - 1;
                     const S r = orbit.distance(g.g1, g.g2);
                     when(late < 0, [&] { low = now; }, [&] { high = now; });
                     const S step =
                         now - 5 * late / (r + sqrt(abs(16 * r * r - 20 * late * orbit.slope(g))));
                     const S next = select(step > low && step < high, step, T(0.5) * (low + high));
                     const S noise =
                         2 * std::numeric_limits<T>::epsilon() * (1 + abs(orbit.rise * g.g2));
                     when(
                         abs(late) > noise && step != now && next != now,
                         [&] {
                             u = next;
                             turns = turns - 1;
                         },
                         [&] { turns = 0; });
                 });
    return value(u);
}

/// Goes as far towards `dt` as it can without losing digits, and returns the time that is left.
template <class T, class S, class V> S leap(Triple<V>& x, Triple<V>& v, const S& mu, const S& dt) {
    const Motion<S> from{{x.x, x.y, x.z}, {v.x, v.y, v.z}};
    const S r = sqrt(dot(from.x, from.x));
    const S binding = 2 * mu / r - dot(from.v, from.v);
    const S period = 2 * std::numbers::pi_v<T> * (mu / binding) / sqrt(abs(binding));
    const S h = select(binding > 0 && 2 * abs(dt) > period, remainder(dt, period), dt);
    const auto orbit = orbit_of<S>(from.x, from.v, r, mu, h);

    // In half a period the eccentric anomaly grows by less than π + 2, and the time is above
    // pull · u³/40. On a hyperbola the equation's terms cancel as exp(anomaly), so it goes in
    // parts.
    const S anomaly = select(orbit.binding > 0, T(5.3), T(3));
    const S limit = fmin(fmin(cbrt(40 / orbit.pull), anomaly / sqrt(abs(orbit.binding))), T(1000));
    const S reached = orbit.time(limit, functions_far<T>(limit, orbit.binding));
    auto u = variable(limit);
    when(reached > 1, [&] { u = root_below<T>(orbit, limit); });
    const auto g = functions_far<T, S>(value(u), orbit.binding);
    const auto to = moved(from, orbit, g.g1, g.g2);
    x.assign(to.x);
    v.assign(to.v);

    // After a deep fall the position has few digits left. The speed must suit it all the same.
    const S depth = sqrt(dot(to.x, to.x));
    when(4 * depth < r, [&] {
        const S wanted = 2 * mu / depth - binding;
        const S square = dot(to.v, to.v);
        v.assign(to.v + (wanted - square) / (square * (1 + sqrt(wanted / square))) * to.v);
    });
    return select(reached < 1, h * (1 - reached), T(0));
}

/// `mu` is G times the mass at the origin. Where it is 0, the body may be there too.
template <class T, class S> Motion<S> drifted(const Motion<S>& from, const S& mu, const S& dt) {
    auto x = variable(from.x + dt * from.v);
    auto v = variable(from.v);
    when(mu != 0, [&] {
        const auto orbit = orbit_of<S>(from.x, from.v, sqrt(dot(from.x, from.x)), mu, dt);
        auto u = variable(first_guess<T>(orbit));
        auto turns = variable_beside(dt, 2);
        auto left = variable(dt);
        x.assign(from.x);
        repeat_while([&] { return turns > 0; },
                     [&] {
                         const auto found = improved<T, S>(orbit, value(u));
                         // A little off, since a last correction of a few units would round with a
                         // bias.
                         u = found.u * (1 + 4096 * std::numeric_limits<T>::epsilon());
                         turns = turns - 1;
                         when(found.miss <= 1 && found.reach <= 1, [&] {
                             const auto to = moved(from, orbit, found.g1, found.g2);
                             x.assign(to.x);
                             v.assign(to.v);
                             left = T(0);
                             turns = 0;
                         });
                     });
        // Enough for a hyperbola to cross all the range of a double.
        turns = 1000;
        repeat_while([&] { return abs(left) > 0 && turns > 0; },
                     [&] {
                         left = leap<T, S>(x, v, mu, value(left));
                         turns = turns - 1;
                     });
    });
    return {{x.x, x.y, x.z}, {v.x, v.y, v.z}};
}

/// `drifted` for rows of host arrays, to the same bits, but several at once.
template <class T> void drift_rows(T* x, T* v, const T* mu, Index count, T dt);

} // namespace quern::nbody::integrators::kepler
