// The loops of a Gauss-Radau step of length h. `g` holds the seven terms of each of `size`
// coordinates, term by term, and `a` is the acceleration at the start.
#pragma once

#include "nbody/integrators/radau/rule.hpp"
#include "nbody/integrators/words.hpp"

// NOLINTBEGIN(performance-unnecessary-value-param): on the host they are pointers and numbers
namespace quern::nbody::integrators::radau {

template <class Terms, class I, class Size>
auto terms_of(const Terms& g, const I& i, const Size& size) {
    const auto term = [&](Index k) { return value(g[k * size + i]); };
    return std::array{term(0), term(1), term(2), term(3), term(4), term(5), term(6)};
}

/// The sum of the products from the `First` on, the smallest first.
template <int First = 0, class Weights, class Terms>
[[gnu::always_inline]] inline auto weighted(const Weights& weights, const Terms& terms) {
    if constexpr (First == radau_terms - 1)
        return weights[First] * terms[First];
    else
        return weighted<First + 1>(weights, terms) + weights[First] * terms[First];
}

/// Calls `function(constant)` for each term, and gives the results.
template <class Function> auto for_each_term(const Function& function) {
    return [&]<int... K>(std::integer_sequence<int, K...>) {
        return std::array{function(std::integral_constant<int, K>{})...};
    }(std::make_integer_sequence<int, radau_terms>{});
}

/// Continues the last step's polynomial into a step that is `ratio` times as long.
template <class T>
inline constexpr auto predict = [](auto i, auto size, auto g, auto last, auto ratio) {
    const auto terms = terms_of(last, i, size);
    auto scale = variable(ratio);
    const auto powers = for_each_term([&](auto m) {
        const auto power = scale * weighted<m()>(radau_rule<T>.end_powers[m()], terms);
        scale = scale * ratio;
        return power;
    });
    const auto next = for_each_term(
        [&](auto k) { return weighted<k()>(radau_rule<T>.from_powers[k()], powers); });
    for (Index k = 0; k < radau_terms; ++k) g[k * size + i] = next[k];
};

/// How far a coordinate is from its rounded start at the node c. The first weight is c / 6, and
/// its rounding would make the energy drift.
inline constexpr auto move = [](auto i, auto size, auto offset, auto x_low, auto v, auto a, auto g,
                                auto h, auto c, auto... weights) {
    const auto terms = terms_of(g, i, size);
    const auto bend = weighted<1>(std::array{weights...}, terms) + c * terms[0] / 6 + a[i] / 2;
    offset[i] = x_low[i] + c * (h * (v[i] + c * (h * bend)));
};

/// The position and the velocity there.
inline constexpr auto place = [](auto i, auto size, auto x_now, auto v_now, auto x, auto offset,
                                 auto v, auto v_low, auto a, auto g, auto h, auto c,
                                 auto... weights) {
    const auto mean = weighted(std::array{weights...}, terms_of(g, i, size)) + a[i];
    x_now[i] = x[i] + offset[i];
    v_now[i] = v[i] + (v_low[i] + c * (h * mean));
};

/// Renews the term of the node c. `is_later` is 0 for the first node, and else 1. The division
/// must stay one: a rounded reciprocal would bias the largest term.
inline constexpr auto absorb = [](auto i, auto size, auto g, auto start, auto a_now, auto a, auto c,
                                  auto is_later, auto... weights) {
    const std::array w{weights...};
    const auto terms = terms_of(g, i, size);
    const auto slope = (a_now[i] - a[i]) / c;
    g[start + i] = w[0] * (slope - is_later * terms[0]) - weighted<1>(w, terms);
};

/// Keeps the step's mean of a - a(0), and gives its change with the sizes of a and v.
template <class T>
inline constexpr auto settle = [](auto i, auto size, auto mean, auto g, auto a, auto v) {
    const auto next = weighted(radau_rule<T>.velocity, terms_of(g, i, size));
    const auto change = abs(next - mean[i]);
    mean[i] = next;
    return std::array{change, abs(a[i]) + abs(next), abs(value(v[i]))};
};

/// Knuth's two-sum: a + b rounded, and exactly what that lacks.
template <class S> std::array<S, 2> two_sum(const S& a, const S& b) {
    const S sum = a + b;
    const S part = sum - a;
    return {sum, (a - (sum - part)) + (b - part)};
}

/// `high + h * rate + small + low` in the same form, where `low` is of the size of a rounding
/// error.
template <class S>
std::array<S, 2> sum_of(const S& high, const S& h, const S& rate, const S& small, const S& low) {
    using std::fma;
    const S large = h * rate;
    const auto first = two_sum(high, large);
    const auto second = two_sum(first[0], small);
    return two_sum(second[0], first[1] + second[1] + fma(h, rate, -large) + low);
}

template <class T>
inline constexpr auto finish = [](auto i, auto size, auto x_end, auto x_end_low, auto v_end,
                                  auto v_end_low, auto x, auto x_low, auto v, auto v_low, auto a,
                                  auto mean, auto g, auto h) {
    constexpr const auto& rule = radau_rule<T>;
    const auto terms = terms_of(g, i, size);
    const auto bend = weighted(rule.position, terms) + a[i] / 2;
    const auto x_rest = x_low[i] + h * (v_low[i] + h * weighted(rule.position_low, terms));
    const auto v_rest = v_low[i] + h * weighted(rule.velocity_low, terms);
    const auto position = sum_of(value(x[i]), h, value(v[i]), h * (h * bend), x_rest);
    const auto velocity = sum_of(value(v[i]), h, value(a[i]), h * mean[i], v_rest);
    x_end[i] = position[0];
    x_end_low[i] = position[1];
    v_end[i] = velocity[0];
    v_end_low[i] = velocity[1];
};

/// The square of h over the time scale of a body's acceleration at the end of the step, after Pham,
/// Rein and Spiegel (2024). Noise in the forces below `blur` times the coordinates, and a change
/// below `slight`, ask for nothing. Where `sees_end` is 1, `a_end` is the force at the end, which
/// shows a jump after the last node.
template <class T>
inline constexpr auto judge = [](auto i, auto size, auto haste, auto x, auto a, auto g, auto a_end,
                                 auto sees_end, auto blur, auto slight) {
    constexpr const auto& rule = radau_rule<T>;
    const auto terms = for_each_term([&](auto k) { return row(g, k() * (size / 3) + i); });
    const auto change = weighted(rule.end, terms);
    const auto bend = T(4) * change - T(8) * weighted(rule.middle, terms);
    const auto jerk = weighted(rule.end_powers[0], terms);
    const auto jump = sees_end * extent(row(a_end, i) - row(a, i) - change);
    const auto variation = jump + extent(change) + extent(bend) / 8 + extent(jerk) / 64;

    const auto unit = 1 / (extent(row(a, i)) + variation + std::numeric_limits<T>::min());
    const auto length = [&](const auto& triple) { return sqrt(dot(unit * triple, unit * triple)); };
    const auto force = length(row(a, i) + change);
    const auto noise = 2 * std::numeric_limits<T>::epsilon() + blur * extent(row(x, i)) * unit;
    // Derivatives at the end magnify noise, so those from three points stand in where it is much.
    const auto j = max(length(jerk) - 128 * noise, length(change));
    const auto snap = 2 * length(weighted(rule.end_powers[1], terms)) + 1024 * jump * unit;
    const auto s = max(snap - 4096 * noise, length(bend));
    const auto c = 6 * length(weighted(rule.end_powers[2], terms));
    const auto usual = (j * j + s * force) / (2 * force * force);
    // That one knows no bound where the acceleration passes through zero, but Aarseth's does.
    const auto aarseth = 2 * (j * c + s * s) / (j * j + s * force);
    const auto result = select(variation <= slight, T(0), select(aarseth < usual, aarseth, usual));
    haste[i] = result;
    return std::array{result};
};

} // namespace quern::nbody::integrators::radau
// NOLINTEND(performance-unnecessary-value-param)
