// A solve is one long chain of dependent operations. So the bodies go through it in vectors, and a
// stage at a time, which lets the processor work on several chains at once.
#include "nbody/integrators/wisdom_holman/kepler_drift.hpp"

namespace quern::nbody::integrators::kepler {
namespace {

using FourFloats [[gnu::vector_size(16)]] = float;
using TwoDoubles [[gnu::vector_size(16)]] = double;

template <class T> class Batch {
    using Lanes = std::conditional_t<std::is_same_v<T, float>, FourFloats, TwoDoubles>;
    static constexpr Index width = 16 / sizeof(T);
    static constexpr Index most_vectors = 8;

public:
    static constexpr Index most = width * most_vectors;

    static void drift(T* x, T* v, const T* mu, Index count, T dt) {
        struct {
            Motion<Lanes> from;
            Orbit<Lanes> orbit;
            Lanes guess;
            Estimate<Lanes> found;
        } stages[most_vectors];
        const Index vectors = (count + width - 1) / width;
        const Lanes h = Lanes{} + dt;
        for (Index k = 0; k < vectors; ++k) {
            auto& [from, orbit, guess, found] = stages[k];
            // Spare lanes repeat the last body.
            const auto gather = [&](const T* values, Index stride) {
                return lanes([&](Index lane) {
                    return values[stride * std::min(k * width + lane, count - 1)];
                });
            };
            from = {{gather(x, 3), gather(x + 1, 3), gather(x + 2, 3)},
                    {gather(v, 3), gather(v + 1, 3), gather(v + 2, 3)}};
            const Lanes square = dot(from.x, from.x);
            const Lanes r = lanes([&](Index lane) { return std::sqrt(square[lane]); });
            orbit = orbit_of(from.x, from.v, r, gather(mu, 1), h);
            guess = first_guess<T>(orbit);
        }
        for (Index k = 0; k < vectors; ++k)
            stages[k].found = improved<T>(stages[k].orbit, stages[k].guess);
        for (Index k = 0; k < vectors; ++k) {
            const auto& [from, orbit, guess, found] = stages[k];
            const auto to = moved(from, orbit, found.g1, found.g2);
#pragma GCC unroll 4
            for (Index lane = 0; lane < width; ++lane) {
                const Index i = k * width + lane;
                if (i >= count) break;
                if (mu[i] == 0) {
                    set_row(x, i, row(x, i) + dt * row(v, i));
                } else if (found.miss[lane] <= 1 && found.reach[lane] <= 1) {
                    set_row(x, i, Triple<T>{to.x.x[lane], to.x.y[lane], to.x.z[lane]});
                    set_row(v, i, Triple<T>{to.v.x[lane], to.v.y[lane], to.v.z[lane]});
                } else {
                    drift_alone(x, v, i, mu[i], dt);
                }
            }
        }
    }

private:
    template <class Get> static Lanes lanes(const Get& get) {
        if constexpr (width == 2)
            return Lanes{get(0), get(1)};
        else
            return Lanes{get(0), get(1), get(2), get(3)};
    }

    [[gnu::noinline]] static void drift_alone(T* x, T* v, Index i, T mu, T dt) {
        const auto to = drifted<T, T>({row(x, i), row(v, i)}, mu, dt);
        set_row(x, i, to.x);
        set_row(v, i, to.v);
    }
};

} // namespace

template <class T> [[gnu::flatten]] void drift_rows(T* x, T* v, const T* mu, Index count, T dt) {
    for (Index i = 0; i < count; i += Batch<T>::most)
        Batch<T>::drift(x + 3 * i, v + 3 * i, mu + i, std::min(count - i, Batch<T>::most), dt);
}
template void drift_rows(float*, float*, const float*, Index, float);
template void drift_rows(double*, double*, const double*, Index, double);

} // namespace quern::nbody::integrators::kepler
