// The loops of a block of Hermite steps that end at the tick `now`. Turn p is for the body
// `bodies[p]`; its state is in that body's rows, and what is found for it in the rows p.
#pragma once

#include "nbody/integrators/hermite/block_order.hpp"

// NOLINTBEGIN(performance-unnecessary-value-param): on the host they are pointers and numbers
namespace quern::nbody::integrators::hermite {

/// How long ago a body on that level took its last step.
template <class T, class Level, class Tick, class Real>
auto elapsed(const Level& level, const Tick& now, const Real& dt) {
    const auto ticks = ((converted<Index>(now) - 1) & ((whole_step<T> - 1) >> level)) + 1;
    return converted<T>(ticks) * (T(1) / static_cast<T>(whole_step<T>)) * dt;
}

template <class T>
inline constexpr auto predict = [](auto p, auto x_now, auto v_now, auto bodies, auto levels, auto x,
                                   auto v, auto a, auto j, auto now, auto dt) {
    const auto i = value(bodies[p]);
    const auto h = elapsed<T>(value(levels[i]), now, dt);
    const auto velocity = row(v, i);
    const auto acceleration = row(a, i);
    const auto kink = h / 2 * row(j, i);
    set_row(x_now, p, row(x, i) + h * (velocity + h * (T(0.5) * acceleration + T(1.0 / 3) * kink)));
    set_row(v_now, p, velocity + h * (acceleration + kink));
};

/// The change over h of what has those rates, and rates of rates, at the two ends.
template <class Real, class S>
auto gain(const Real& h, const S& rate0, const S& rate1, const S& bend0, const S& bend1) {
    return h / 2 * (rate0 + rate1 + h / 6 * (bend0 - bend1));
}

/// The square of the step over Aarseth's time scale at its end. `j0` and `j1` are the jerks times
/// the step. Noise in the force below `blur` and a change below `slight` ask for nothing.
template <class T, class S, class Real>
auto haste(const S& a0, const S& a1, const S& j0, const S& j1, const Real& blur,
           const Real& slight) {
    const auto snap = T(6) * (a0 - a1) + T(2) * j0 + T(4) * j1;
    const auto crackle = T(12) * (a0 - a1) + T(6) * (j0 + j1);
    const auto variation = extent(snap) + extent(crackle);
    const auto unit = 1 / (extent(a1) + extent(j1) + variation + std::numeric_limits<T>::min());
    const auto length = [&](const S& triple) { return sqrt(dot(unit * triple, unit * triple)); };
    const auto a = length(a1);
    const auto j = length(j1);
    const auto noise = std::numeric_limits<T>::epsilon() + blur * unit;
    // A difference that may be noise counts for no more than the lower derivatives suggest.
    const auto trusted = [](const auto& found, const auto& floor, const auto& suggested) {
        return select(found < floor && suggested < found, suggested, found);
    };
    const auto s = trusted(length(snap), 12 * noise, j * j / a);
    const auto c = trusted(length(crackle), 24 * noise, s * s / j);
    const auto square = (j * c + s * s) / (a * s + j * j + std::numeric_limits<T>::min());
    return select(variation <= slight, T(0), square);
}

/// Ends the step, and chooses the next: at most twice as long, unless this one was cut short.
template <class T>
inline constexpr auto correct = [](auto p, auto x, auto v, auto a, auto j, auto wanted, auto bodies,
                                   auto levels, auto a_now, auto j_now, auto now, auto dt, auto eta,
                                   auto speed, auto pull) {
    constexpr T epsilon = std::numeric_limits<T>::epsilon();
    const auto i = value(bodies[p]);
    const auto h = elapsed<T>(value(levels[i]), now, dt);
    const auto v0 = row(v, i);
    const auto a0 = row(a, i);
    const auto j0 = row(j, i);
    const auto a1 = row(a_now, p);
    const auto j1 = row(j_now, p);
    const auto v1 = v0 + gain(h, a0, a1, j0, j1);
    const auto x1 = row(x, i) + gain(h, v0, v1, a0, a1);
    set_row(x, i, x1);
    set_row(v, i, v1);
    set_row(a, i, a1);
    set_row(j, i, j1);
    when(eta > 0, [&] {
        const auto square = haste<T>(a0, a1, h * j0, h * j1, epsilon * eta * extent(x1) / h / h,
                                     8 * epsilon * (speed / abs(h) + pull));
        const auto best = abs(h) * sqrt(eta / square);
        const auto most = max(2 * abs(h), value(wanted[i]));
        wanted[i] = select(best < most, best, most);
    });
};

inline constexpr auto scales = [](auto i, auto v, auto a, auto x) {
    return std::array{abs(value(v[i])), abs(value(a[i])), abs(value(x[i]))};
};

} // namespace quern::nbody::integrators::hermite
// NOLINTEND(performance-unnecessary-value-param)
