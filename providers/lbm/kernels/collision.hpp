// The collision of one cell, for every lattice. Plain loops unroll while it is traced.
//
// An inexact product meets a sum only in `fused`. A compiler is so left no choice of what to fuse,
// and every kernel, and every copy of one that it makes, gives the same bits.
#pragma once

#include "lbm/kernels/regularised.hpp"

#include <quern/kernel.hpp>
#include <quern/lbm/scheme.hpp>

#include <functional>
#include <numbers>
#include <optional>

namespace quern::lbm::kernels {

/// What a kernel is specialised for. The numbers are its arguments, so a new viscosity or size
/// compiles nothing.
struct Recipe {
    Lattice lattice;
    Collision collision;
    bool has_eddies;
    bool has_force;

    static Recipe of(const Scheme& scheme) {
        return {scheme.lattice, scheme.collision, scheme.smagorinsky > 0, scheme.has_force()};
    }
};

/// V is a traced value or a line of them.
template <class V> struct Rates {
    V relaxation_time;
    V magic;
    V smagorinsky;
    std::vector<V> force;
};

/// A sum that leaves out terms with the factor 0, and multiplies by no 1. It is taken pairwise,
/// since all else in a collision waits for its sums.
template <class V> class Terms {
public:
    void add(Index sign, const V& term) {
        if (sign != 0) terms_.push_back({sign > 0, term});
    }
    V operator*() const {
        const auto [is_added, sum] = total(terms_);
        return is_added ? sum : -sum;
    }

private:
    struct Term {
        bool is_added;
        V value;
    };

    static Term total(std::span<const Term> terms) {
        if (terms.size() == 1) return terms[0];
        const auto a = total(terms.first((terms.size() + 1) / 2));
        const auto b = total(terms.last(terms.size() / 2));
        return {a.is_added, a.is_added == b.is_added ? a.value + b.value : a.value - b.value};
    }

    std::vector<Term> terms_;
};

template <class V> V along(const Cell& step, const std::vector<V>& vector) {
    Terms<V> sum;
    for (std::size_t axis = 0; axis < vector.size(); ++axis) sum.add(step[axis], vector[axis]);
    return *sum;
}

template <class V> class Collider {
public:
    using Store = std::function<void(std::size_t, const V&)>;
    /// All that a regularised collision needs of a cell.
    struct Summary {
        static constexpr Index most = 12;
        std::vector<V> values;
    };

    /// `load(direction)` gives a population. They come and go times `unit`, a power of two.
    template <std::invocable<std::size_t> Load>
    Collider(const Recipe& recipe, const Load& load, Rates<V> rates, double unit = 1)
        : recipe_(recipe), set_(recipe.lattice), rates_(std::move(rates)), unit_(unit) {
        parts_.push_back(load(0));
        Terms<V> mass;
        mass.add(1, parts_[0]);
        std::vector<Terms<V>> momentum(set_.dimensions());
        for (std::size_t i = 1; i < set_.size(); i += 2) {
            const V first = load(i);
            const V second = load(i + 1);
            parts_.push_back(first + second);
            parts_.push_back(first - second);
            mass.add(1, even(i));
            for (std::size_t axis = 0; auto& sum : momentum) sum.add(set_[i][axis++], odd(i));
        }
        for (const auto& sum : momentum) u_.push_back(pushed_on(*sum * (1 / unit_), u_.size()));
        scalars_.push_back(*mass * (1 / unit_));
        for (std::size_t b = 0; b < u_.size() && (is_regularised() || recipe_.has_eddies); ++b)
            for (std::size_t a = 0; a <= b; ++a) stresses_.push_back(summed_stress(a, b));
        if (!recipe_.has_eddies) return;
        scalars_.push_back(time_with_eddies());
        scalars_.push_back(1 / relaxation_time());
    }
    /// Goes on from another's summary, so that the two halves can be in different loops.
    Collider(const Recipe& recipe, const Summary& summary, Rates<V> rates, double unit = 1)
        : recipe_(recipe), set_(recipe.lattice), rates_(std::move(rates)), unit_(unit) {
        const auto n = set_.dimensions();
        for (std::size_t k = 0; const auto& value : summary.values) {
            if (k < n)
                u_.push_back(value);
            else if (k < n + (recipe_.has_eddies ? 3 : 1))
                scalars_.push_back(value);
            else
                stresses_.push_back(value);
            ++k;
        }
    }
    Collider(const Recipe& recipe, const std::vector<V>& populations, Rates<V> rates,
             double unit = 1)
        : Collider(recipe, [&](std::size_t i) { return populations[i]; }, std::move(rates), unit) {}

    Summary summary() const {
        Summary all{u_};
        for (const auto* some : {&scalars_, &stresses_})
            for (const auto& value : *some) all.values.push_back(value);
        return all;
    }

    V excess() const { return scalars_[0]; }
    const std::vector<V>& velocity() const { return u_; }
    V speed_squared() const { return times_velocity(u_); }

    /// Calls `store(direction, population)` for each in order, as soon as it is known. A C compiler
    /// keeps to the order of the trace, and would spill those that had to wait.
    void collide(const Store& store) const {
        const V time = relaxation_time();
        if (is_regularised())
            return Regulariser<V, Collider>(set_, *this, 1 - relaxation_rate())
                .collide(store, unit_);
        if (recipe_.collision == Collision::bgk) return relax(time, time, store);
        relax(time, rates_.magic / (time - 0.5) + 0.5, store);
    }
    std::vector<V> collided() const {
        std::vector<V> after;
        collide([&](std::size_t /*direction*/, const V& value) { after.push_back(value); });
        return after;
    }

private:
    friend class Regulariser<V, Collider>;

    template <class B, class C> V fused(const V& a, const B& b, const C& c) const {
        return has_fma_ ? V(fma(a, b, c)) : V(a * b + c);
    }

    V times_velocity(const std::vector<V>& vector) const {
        std::optional<V> sum(u_[0] * vector[0]);
        for (std::size_t a = 1; a < u_.size(); ++a) sum.emplace(fused(u_[a], vector[a], *sum));
        return *sum;
    }

    V even(std::size_t i) const { return parts_[i]; }
    V odd(std::size_t i) const { return parts_[i + 1]; }

    /// With half of what the force adds to the first moment.
    V pushed_on(const V& moment, std::size_t a) const {
        return recipe_.has_force ? moment + rates_.force[a] * 0.5 : moment;
    }
    /// And to the second.
    V pushed_on(const V& moment, std::size_t a, std::size_t b) const {
        if (!recipe_.has_force) return moment;
        return fused(u_[a], rates_.force[b] * 0.5, fused(u_[b], rates_.force[a] * 0.5, moment));
    }

    /// The second moment, less its equilibrium. `a` is not above `b`.
    V stress(std::size_t a, std::size_t b) const { return stresses_[b * (b + 1) / 2 + a]; }
    V summed_stress(std::size_t a, std::size_t b) const {
        Terms<V> sum;
        for (std::size_t i = 1; i < set_.size(); i += 2) sum.add(set_[i][a] * set_[i][b], even(i));
        const V moment = fused(-u_[a], u_[b], *sum * (1 / unit_));
        return pushed_on(a == b ? fused(excess(), -1. / 3, moment) : moment, a, b);
    }

    bool is_regularised() const { return recipe_.collision == Collision::regularised; }
    V relaxation_time() const { return recipe_.has_eddies ? scalars_[1] : rates_.relaxation_time; }
    V relaxation_rate() const { return recipe_.has_eddies ? scalars_[2] : 1 / relaxation_time(); }

    /// With Smagorinsky's eddy viscosity (Hou, Sterling, Chen and Doolen 1996).
    V time_with_eddies() const {
        const V& bare = rates_.relaxation_time;
        std::optional<V> square(stress(0, 0) * stress(0, 0));
        for (std::size_t b = 1; b < u_.size(); ++b)
            for (std::size_t a = 0; a <= b; ++a)
                square.emplace(fused(stress(a, b) * (a == b ? 1 : 2), stress(a, b), *square));
        const V factor = rates_.smagorinsky * rates_.smagorinsky * (18 * std::numbers::sqrt2);
        return (bare + sqrt(fused(factor, sqrt(*square), bare * bare))) * 0.5;
    }

    /// Two relaxation times (Ginzburg, Verhaeghe and d'Humières 2008). A pair of directions takes
    /// six operations, since all that does not depend on the cell is gathered in factors.
    void relax(const V& even_time, const V& odd_time, const Store& store) const {
        const V even_rate = relaxation_rate();
        const V odd_rate = 1 / odd_time;
        const V kept = 1 - even_rate;
        const V plain = fused(speed_squared(), -1.5, excess());
        const V base = recipe_.has_force
                           ? fused(times_velocity(rates_.force), (even_time - 0.5) * -3, plain)
                           : plain;
        store(0, fused(parts_[0], kept, base * (even_rate * (set_.weight(0) * unit_))));
        for (std::size_t i = 1; i < set_.size(); i += 2) {
            const double w = set_.weight(i) * unit_;
            const V speed = along(set_[i], u_);
            std::optional<V> slope(speed * (even_rate * (4.5 * w)));
            std::optional<V> drift(speed);
            if (recipe_.has_force) {
                const V push = along(set_[i], rates_.force);
                slope.emplace(
                    fused(speed, even_rate * (4.5 * w), push * ((2 - even_rate) * (4.5 * w))));
                drift.emplace(fused(push, odd_time - 0.5, speed));
            }
            const V same = fused(*slope, speed, fused(even(i), kept * 0.5, base * (even_rate * w)));
            const V other = fused(odd(i), (odd_time - 1) * (1 / (6 * w)), *drift);
            store(i, fused(other, odd_rate * (3 * w), same));
            store(i + 1, fused(-other, odd_rate * (3 * w), same));
        }
    }

    Recipe recipe_;
    VelocitySet set_;
    Rates<V> rates_;
    double unit_;
    /// A processor with narrower vectors would take a library's call for each lane.
    bool has_fma_ = kernel::detail::Trace::current().builder().subgroup_size >= 8;
    /// The population at rest, and the sum and the difference of each pair of opposites.
    std::vector<V> parts_;
    std::vector<V> u_;
    /// The density less 1, and with eddies the relaxation time and rate.
    std::vector<V> scalars_;
    std::vector<V> stresses_;
};

} // namespace quern::lbm::kernels
