#include "benchmarks/peers/plain_forces.hpp"

#include <algorithm>
#include <cmath>

#ifdef __clang__
#define INDEPENDENT_TURNS _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT_TURNS _Pragma("GCC ivdep")
#endif

namespace quern::benchmarks {
namespace {

template <class T, int Parts>
void add_sums(const PlainParticles<T> points, const PlainParticles<T> bodies, T softening_squared,
              const std::array<T*, 6> sums) {
    const auto pull = [&](int i, int j, const auto& add) {
        T d[6]{};
        for (int k = 0; k < Parts; ++k) d[k] = bodies.coordinates[k][j] - points.coordinates[k][i];
        const T inverse =
            1 / std::sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + softening_squared);
        const T weight = bodies.weights[j] * inverse * inverse * inverse;
        const T rate = 3 * inverse * inverse * (d[0] * d[3] + d[1] * d[4] + d[2] * d[5]);
        for (int k = 0; k < Parts; ++k) add(k, weight * (k < 3 ? d[k] : d[k] - rate * d[k % 3]));
    };
    if (bodies.count < points.count) {
        for (int j = 0; j < bodies.count; ++j) {
            INDEPENDENT_TURNS
            for (int i = 0; i < points.count; ++i)
                pull(i, j, [&](int k, T term) { sums[k][i] += term; });
        }
        return;
    }
    for (int i = 0; i < points.count; ++i) {
        T sum[Parts]{};
        for (int j = 0; j < bodies.count; ++j) pull(i, j, [&](int k, T term) { sum[k] += term; });
        for (int k = 0; k < Parts; ++k) sums[k][i] += sum[k];
    }
}

} // namespace

template <class T>
void add_plain_field(const PlainParticles<T>& points, const PlainParticles<T>& bodies,
                     T softening_squared, bool has_jerks, const std::array<T*, 6>& sums) {
    (has_jerks ? add_sums<T, 6> : add_sums<T, 3>)(points, bodies, softening_squared, sums);
}

template void add_plain_field(const PlainParticles<float>&, const PlainParticles<float>&, float,
                              bool, const std::array<float*, 6>&);
template void add_plain_field(const PlainParticles<double>&, const PlainParticles<double>&, double,
                              bool, const std::array<double*, 6>&);

int count_plain_close_pairs(const PlainParticles<double>& paths, int first) {
    const auto [count, x, reaches] = paths;
    long found = 0;
    for (int j = first + 1; j < count; ++j) {
        double start_squared = 0;
        double closing = 0;
        double way_squared = 1e-300;
        for (int k = 0; k < 3; ++k) {
            const double start = x[k][j] - x[k][first];
            const double way = x[3 + k][j] - x[3 + k][first] - start;
            start_squared += start * start;
            closing -= start * way;
            way_squared += way * way;
        }
        const double t = std::min(std::max(closing / way_squared, 0.0), 1.0);
        const double reach = reaches[first] + reaches[j];
        found += start_squared + t * (t * way_squared - 2 * closing) <= reach * reach ? 1 : 0;
    }
    return static_cast<int>(found);
}

} // namespace quern::benchmarks
