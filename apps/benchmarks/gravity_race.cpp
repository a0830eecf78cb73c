#include "benchmarks/gravity_race.hpp"

#include <quern/run_case.hpp>

namespace quern::benchmarks {

Cluster::Cluster(const Device& cpu, Index count)
    : positions(nbody::plummer(count, 1, cpu).positions.astype(f32).astype(f64)),
      masses(
          make_sample({.dtype = f32, .shape = {count}, .low = 0.1}, cpu, 2).tensor().astype(f64)) {
    const double* const x = positions.data<double>();
    const double* const mass = masses.data<double>();
    for (Index i = 0; i < count; i += std::max<Index>(count / 128 - 1, 1)) {
        auto& sum = exact_[i];
        for (Index j = 0; j < count; ++j) {
            std::array<long double, 3> d{};
            long double squared = gravity.softening * gravity.softening;
            for (Index axis = 0; axis < 3; ++axis) {
                d[axis] = static_cast<long double>(x[3 * j + axis]) - x[3 * i + axis];
                squared += d[axis] * d[axis];
            }
            const long double weight = mass[j] / (squared * std::sqrt(squared));
            for (Index axis = 0; axis < 3; ++axis) sum[axis] += weight * d[axis];
        }
    }
}

double Cluster::error_of(const std::vector<double>& result) const {
    long double differences = 0;
    long double sizes = 0;
    for (const auto& [i, sum] : exact_)
        for (Index axis = 0; axis < 3; ++axis) {
            const long double difference = result.at(3 * i + axis) - sum[axis];
            differences += difference * difference;
            sizes += sum[axis] * sum[axis];
        }
    return static_cast<double>(std::sqrt(differences / sizes));
}

Contestant plain_side(const Cluster& cluster, std::string name, PlainLoops::Loop loop) {
    const Index count = cluster.count();
    // Each array begins a cache line, and not in the same set of the cache as its neighbours.
    const Index pitch = count + 80;
    const auto& cpu = cluster.masses.device();
    const auto host = cpu.runtime().services();
    const int threads = host.thread_count();
    const auto inputs = zeros({4, pitch}, f32, cpu).slice(1, 0, count);
    inputs.slice(0, 0, 3).copy_from(cluster.positions.transpose().astype(f32));
    inputs.slice(0, 3, 4).copy_from(cluster.masses.reshape({1, count}).astype(f32));
    const auto shares = Tensor::empty({threads, 3, pitch}, f32, cpu);

    const auto compute = [=] {
        const float* const in = inputs.data<float>();
        float* const total = shares.data<float>();
        const PlainBodies bodies{static_cast<int>(count),
                                 in,
                                 in + pitch,
                                 in + 2 * pitch,
                                 in + 3 * pitch,
                                 static_cast<float>(gravity.softening * gravity.softening)};
        host.parallel_for(threads, [&](Index thread) {
            float* const out = total + thread * 3 * pitch;
            std::fill_n(out, 3 * pitch, 0);
            loop(bodies, static_cast<int>(thread), threads, {out, out + pitch, out + 2 * pitch});
        });
        for (Index thread = 1; thread < threads; ++thread)
            for (Index i = 0; i < 3 * pitch; ++i) total[i] += total[thread * 3 * pitch + i];
    };
    const auto total = shares.as_strided({count, 3}, {1, pitch}, 0);
    return {std::move(name), timed(compute), [=] { return total.to_vector<double>(); }};
}

std::vector<double> race(const Scoreboard& scores, const Cluster& cluster, DType dtype,
                         const std::vector<Contestant>& field, int rounds) {
    std::vector<Side> sides(field.size());
    std::ranges::transform(field, sides.begin(), &Contestant::side);
    const auto count = static_cast<double>(cluster.count());
    auto seconds = best_times(sides, rounds);
    for (std::size_t i = 0; i < field.size(); ++i) {
        const double error = cluster.error_of(field[i].result()) / dtype.epsilon();
        require_accuracy(field[i].name, error, 2 * std::sqrt(count));
        scores.figure(message("{}: {}", dtype, field[i].name), 1e-9 * count * count / seconds[i],
                      message("G pairs/s, error {} epsilon", rounded(error)));
    }
    return seconds;
}

} // namespace quern::benchmarks
