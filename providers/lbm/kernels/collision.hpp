// The collision of one cell, for every lattice. Plain loops unroll while it is traced.
#pragma once

#include <quern/kernel.hpp>
#include <quern/lbm/scheme.hpp>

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

/// A sum that leaves out terms with the factor 0, and multiplies by no 1.
template <class V> class Terms {
public:
    void add(Index sign, const V& term) {
        if (sign == 0) return;
        if (sum_)
            sum_.emplace(sign > 0 ? *sum_ + term : *sum_ - term);
        else
            sum_.emplace(sign > 0 ? term : -term);
    }
    V operator*() const { return sum_.value(); }

private:
    std::optional<V> sum_;
};

template <class V> V along(const Cell& step, const std::vector<V>& vector) {
    Terms<V> sum;
    for (std::size_t axis = 0; axis < vector.size(); ++axis) sum.add(step[axis], vector[axis]);
    return *sum;
}

template <class V> V dot(const std::vector<V>& a, const std::vector<V>& b) {
    Terms<V> sum;
    for (std::size_t axis = 0; axis < a.size(); ++axis) sum.add(1, a[axis] * b[axis]);
    return *sum;
}

template <class V> class Collider {
public:
    Collider(const Recipe& recipe, std::vector<V> populations, Rates<V> rates)
        : recipe_(recipe), set_(recipe.lattice), g_(std::move(populations)),
          rates_(std::move(rates)) {
        excess_.add(1, g_[0]);
        for (std::size_t i = 1; i < set_.size(); i += 2) excess_.add(1, even(i));
        for (std::size_t axis = 0; axis < set_.dimensions(); ++axis) {
            Terms<V> momentum;
            for (std::size_t i = 1; i < set_.size(); i += 2) momentum.add(set_[i][axis], odd(i));
            if (recipe_.has_force) momentum.add(1, rates_.force[axis] * 0.5);
            u_.push_back(*momentum);
        }
    }

    V excess() const { return *excess_; }
    const std::vector<V>& velocity() const { return u_; }
    V speed_squared() const { return dot(u_, u_); }

    std::vector<V> collided() const {
        const V time = relaxation_time();
        if (recipe_.collision == Collision::regularised) return regularised(1 / time);
        if (recipe_.collision == Collision::bgk) return relaxed(1 / time, 1 / time);
        return relaxed(1 / time, 1 / (rates_.magic / (time - 0.5) + 0.5));
    }

private:
    V even(std::size_t i) const { return g_[i] + g_[i + 1]; }
    V odd(std::size_t i) const { return g_[i] - g_[i + 1]; }

    /// Half of what the force adds to the second moment.
    V pushed(std::size_t a, std::size_t b) const {
        return (u_[a] * rates_.force[b] + u_[b] * rates_.force[a]) * 0.5;
    }

    /// The second moment, less its equilibrium.
    V stress(std::size_t a, std::size_t b) const {
        Terms<V> sum;
        for (std::size_t i = 1; i < set_.size(); i += 2) sum.add(set_[i][a] * set_[i][b], even(i));
        sum.add(-1, u_[a] * u_[b]);
        if (a == b) sum.add(-1, excess() * (1. / 3));
        if (recipe_.has_force) sum.add(1, pushed(a, b));
        return *sum;
    }

    /// With Smagorinsky's eddy viscosity (Hou, Sterling, Chen and Doolen 1996).
    V relaxation_time() const {
        const V& bare = rates_.relaxation_time;
        if (!recipe_.has_eddies) return bare;
        Terms<V> square;
        for (std::size_t a = 0; a < u_.size(); ++a)
            for (std::size_t b = a; b < u_.size(); ++b)
                square.add(1, stress(a, b) * stress(a, b) * (a == b ? 1 : 2));
        const V factor = rates_.smagorinsky * rates_.smagorinsky * (18 * std::numbers::sqrt2);
        return (bare + sqrt(bare * bare + factor * sqrt(*square))) * 0.5;
    }

    /// Two relaxation times (Ginzburg, Verhaeghe and d'Humières 2008).
    std::vector<V> relaxed(const V& even_rate, const V& odd_rate) const {
        Terms<V> base;
        base.add(1, even_rate * (excess() - speed_squared() * 1.5));
        if (recipe_.has_force) base.add(-1, (3 - even_rate * 1.5) * dot(u_, rates_.force));
        std::vector<V> after{g_[0] * (1 - even_rate) + *base * set_.weight(0)};
        for (std::size_t i = 1; i < set_.size(); i += 2) {
            const double w = set_.weight(i);
            const V speed = along(set_[i], u_);
            Terms<V> same;
            Terms<V> other;
            same.add(1, *base * w + speed * speed * (even_rate * (4.5 * w)) +
                            even(i) * (0.5 - even_rate * 0.5));
            other.add(1, speed * (odd_rate * (3 * w)) + odd(i) * (0.5 - odd_rate * 0.5));
            if (recipe_.has_force) {
                const V push = along(set_[i], rates_.force) * w;
                same.add(1, speed * (push * (9 - even_rate * 4.5)));
                other.add(1, push * (3 - odd_rate * 1.5));
            }
            after.push_back(*same + *other);
            after.push_back(*same - *other);
        }
        return after;
    }

    /// Keeps only the moments up to the second (Latt and Chopard 2006). The trace of the stress
    /// goes at once, which damps sound.
    std::vector<V> regularised(const V& rate) const {
        const auto n = u_.size();
        Terms<V> trace;
        for (std::size_t a = 0; a < n; ++a) trace.add(1, stress(a, a));
        const auto second = [&](std::size_t a, std::size_t b) {
            const V shear =
                a == b ? stress(a, a) - *trace * (1. / static_cast<double>(n)) : stress(a, b);
            const V moment = u_[a] * u_[b] + (1 - rate) * shear;
            return recipe_.has_force ? moment + pushed(a, b) : moment;
        };
        Terms<V> base;
        base.add(1, excess());
        std::vector<V> momentum;
        for (std::size_t a = 0; a < n; ++a) {
            base.add(-1, second(a, a) * 1.5);
            momentum.push_back(recipe_.has_force ? u_[a] + rates_.force[a] * 0.5 : u_[a]);
        }
        std::vector<V> after{*base * set_.weight(0)};
        for (std::size_t i = 1; i < set_.size(); i += 2) {
            auto same = base;
            for (std::size_t a = 0; a < n; ++a)
                for (std::size_t b = a; b < n; ++b)
                    same.add(set_[i][a] * set_[i][b], second(a, b) * (a == b ? 4.5 : 9));
            const V other = along(set_[i], momentum) * (3 * set_.weight(i));
            after.push_back(*same * set_.weight(i) + other);
            after.push_back(*same * set_.weight(i) - other);
        }
        return after;
    }

    Recipe recipe_;
    VelocitySet set_;
    std::vector<V> g_;
    Rates<V> rates_;
    Terms<V> excess_;
    std::vector<V> u_;
};

} // namespace quern::lbm::kernels
