// Jacobi coordinates, in the bodies' own order. A body's row is counted from the centre of mass of
// the links inside its orbit, and the central body's row holds the centre of mass of all.
#pragma once

#include "nbody/integrators/space.hpp"
#include "nbody/integrators/wisdom_holman/hierarchy.hpp"
#include "nbody/integrators/wisdom_holman/kepler_drift.hpp"

namespace quern::nbody::integrators {

// NOLINTBEGIN(performance-unnecessary-value-param): on the host they are pointers and numbers
template <class Space> class Jacobi {
    using T = typename Space::Real;

public:
    Jacobi(const Space& space, const std::vector<Index>& levels, const std::vector<Index>& chain,
           const std::vector<double>& pulls, std::span<const double> masses)
        : space_(space), count_(std::ssize(levels)), length_(std::ssize(chain)),
          levels_(on_device<Index>(levels)), chain_(on_device<Index>(chain)),
          pulls_(on_device<T>(pulls)), shares_(on_device<T>(shares_of(chain, masses))),
          offsets_({length_ + 1, 3}, space.device()),
          is_all_curved_(std::ranges::count(pulls, 0.0) == 1) {}

    const Tensor& levels() const { return levels_.tensor(); }
    const Tensor& pulls() const { return pulls_.tensor(); }
    bool is_all_curved() const { return is_all_curved_; }

    /// Of positions or of velocities.
    void to_inertial(const Array<T>& from, Array<T>& to) {
        space_.each(
            {"nbody.jacobi_centres", 1},
            [](auto, auto offsets, auto x, auto chain, auto shares, auto length) {
                const auto whole = row(x, value(chain[0]));
                auto centre = variable(whole);
                count_up(Index{0}, length - 1, [&](auto turn) {
                    const auto k = length - 1 - turn;
                    set_row(offsets, k + 1, centre);
                    centre.assign(centre - value(shares[k]) * row(x, value(chain[k])));
                });
                set_row(offsets, Index{1}, centre);
                set_row(offsets, Index{0}, centre - whole);
            },
            writes(offsets_), from, chain_, shares_, length_);
        add_offsets(from, to);
    }

    void from_inertial(const Array<T>& from, Array<T>& to) {
        find_offsets_from_inertial(from);
        add_offsets(from, to);
    }

    /// Each body along its conic.
    void drift(Array<T>& x, Array<T>& v, double dt) const {
        if constexpr (Space::is_host) {
            constexpr Index rows = 64;
            space_.each(
                {"nbody.kepler", divide_up(count_, rows), 16 * rows},
                [](Index k, T* y, T* w, const T* mu, Index count, T h) {
                    const Index i = k * rows;
                    kepler::drift_rows(y + 3 * i, w + 3 * i, mu + i, std::min(+rows, count - i), h);
                },
                writes(x), writes(v), pulls_, count_, dt);
        } else {
            space_.each(
                {"nbody.kepler", count_},
                [](auto i, auto y, auto w, auto mu, auto h) {
                    const auto to = kepler::drifted<T>(
                        kepler::Motion<decltype(h)>{row(y, i), row(w, i)}, value(mu[i]), h);
                    set_row(y, i, to.x);
                    set_row(w, i, to.v);
                },
                writes(x), writes(v), pulls_, dt);
        }
    }

    /// By the inertial accelerations, less what the drift takes care of.
    void kick(const Array<T>& x, Array<T>& v, const Array<T>& accelerations, double dt) {
        find_offsets_from_inertial(accelerations);
        space_.each(
            {"nbody.jacobi_kick", count_, 3},
            [](auto i, auto w, auto y, auto a, auto offsets, auto levels, auto mu, auto h) {
                const auto place = row(y, i);
                const auto inverse = 1 / select(mu[i] == 0, T(1), dot(place, place));
                const auto whole = row(a, i) + row(offsets, value(levels[i]));
                const auto rest = whole + mu[i] * inverse * sqrt(inverse) * place;
                set_row(w, i, row(w, i) + h * rest);
            },
            writes(v), x, accelerations, offsets_, levels_, pulls_, dt);
    }

private:
    template <class U, class V> Array<U> on_device(const std::vector<V>& values) const {
        const auto& device = space_.device();
        return {Tensor::from(values, {std::ssize(values)}, device.runtime().host()), device};
    }

    /// Each link's part in the mass of the chain up to it.
    static std::vector<double> shares_of(const std::vector<Index>& chain,
                                         std::span<const double> masses) {
        std::vector<double> shares;
        shares.reserve(chain.size());
        for (double inside = 0; const Index i : chain) {
            inside += masses[i];
            shares.push_back(inside == 0 ? 1 : masses[i] / inside);
        }
        return shares;
    }

    void find_offsets_from_inertial(const Array<T>& from) {
        space_.each(
            {"nbody.jacobi_means", 1},
            [](auto, auto offsets, auto x, auto chain, auto shares, auto length) {
                const auto central = row(x, value(chain[0]));
                auto offset = variable(T(-1) * central);
                count_up(Index{1}, length, [&](auto k) {
                    set_row(offsets, k, offset);
                    offset.assign(offset - value(shares[k]) * (row(x, value(chain[k])) + offset));
                });
                set_row(offsets, length, offset);
                set_row(offsets, Index{0}, T(-1) * (offset + central));
            },
            writes(offsets_), from, chain_, shares_, length_);
    }

    void add_offsets(const Array<T>& from, Array<T>& to) const {
        space_.each(
            {"nbody.jacobi_offsets", count_, 2},
            [](auto i, auto y, auto x, auto offsets, auto levels) {
                set_row(y, i, row(x, i) + row(offsets, value(levels[i])));
            },
            writes(to), from, offsets_, levels_);
    }

    Space space_;
    Index count_;
    Index length_;
    Array<Index> levels_;
    Array<Index> chain_;
    Array<T> pulls_;
    Array<T> shares_;
    /// For each level, what takes a row from one kind of coordinates to the other.
    Array<T> offsets_;
    bool is_all_curved_;
};
// NOLINTEND(performance-unnecessary-value-param)

} // namespace quern::nbody::integrators
