#include "benchmarks/peers/plain_gravity.hpp"

#include <cmath>

namespace quern::benchmarks {

#ifdef __x86_64__
namespace {

template <bool TakesPairsOnce>
[[gnu::always_inline]] inline void add_gravity(PlainBodies bodies, int first, int step,
                                               PlainSums sums) {
    const auto [count, x, y, z, mass, softening_squared] = bodies;
    const auto [ax, ay, az] = sums;
    for (int i = first; i < count; i += step) {
        const float own_x = x[i], own_y = y[i], own_z = z[i], own_mass = mass[i];
        const int end = TakesPairsOnce ? i : count;
        float sum_x = 0, sum_y = 0, sum_z = 0;
#ifdef __clang__
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#endif
        for (int j = 0; j < end; ++j) {
            const float dx = x[j] - own_x, dy = y[j] - own_y, dz = z[j] - own_z;
            const float inverse = 1 / std::sqrt(dx * dx + dy * dy + dz * dz + softening_squared);
            const float cubed = inverse * inverse * inverse;
            const float pull = mass[j] * cubed;
            sum_x += pull * dx;
            sum_y += pull * dy;
            sum_z += pull * dz;
            if constexpr (TakesPairsOnce) {
                const float push = own_mass * cubed;
                ax[j] -= push * dx;
                ay[j] -= push * dy;
                az[j] -= push * dz;
            }
        }
        ax[i] += sum_x;
        ay[i] += sum_y;
        az[i] += sum_z;
    }
}

template <bool TakesPairsOnce>
[[gnu::target("avx2,fma")]] void with_avx2(PlainBodies bodies, int first, int step,
                                           PlainSums sums) {
    add_gravity<TakesPairsOnce>(bodies, first, step, sums);
}

template <bool TakesPairsOnce>
[[gnu::target("avx512f,fma")]] void with_avx512(PlainBodies bodies, int first, int step,
                                                PlainSums sums) {
    add_gravity<TakesPairsOnce>(bodies, first, step, sums);
}

} // namespace

PlainLoops plain_avx2_loops() {
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return {};
    return {with_avx2<false>, with_avx2<true>};
}

PlainLoops plain_avx512_loops() {
    if (!__builtin_cpu_supports("avx512f")) return {};
    return {with_avx512<false>, with_avx512<true>};
}

#else

PlainLoops plain_avx2_loops() { return {}; }
PlainLoops plain_avx512_loops() { return {}; }

#endif

} // namespace quern::benchmarks
