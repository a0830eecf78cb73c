#include "benchmarks/peers/plain_gravity.hpp"
#include "benchmarks/process.hpp"
#include "benchmarks/rows.hpp"

#include <quern/nbody.hpp>
#include <quern/run_case.hpp>

#include <fstream>

namespace quern::benchmarks {
namespace {

constexpr Index body_count = 16'384;
constexpr nbody::Gravity gravity{.softening = 0x1p-7};

/// A Plummer sphere of unequal masses, whose numbers are the same in f32 and f64.
struct Cluster {
    Tensor positions;
    Tensor masses;

    explicit Cluster(const Device& cpu)
        : positions(nbody::plummer(body_count, 1, cpu).positions.astype(f32).astype(f64)),
          masses(make_sample({.dtype = f32, .shape = {body_count}, .low = 0.1}, cpu, 2)
                     .tensor()
                     .astype(f64)) {}

    /// The root mean square error of every 127th body, relative to the accelerations' own, against
    /// sums in extended precision.
    double error_of(const std::vector<double>& result) const {
        const double* const x = positions.data<double>();
        const double* const mass = masses.data<double>();
        long double differences = 0;
        long double sizes = 0;
        for (Index i = 0; i < body_count; i += 127) {
            std::array<long double, 3> sum{};
            for (Index j = 0; j < body_count; ++j) {
                std::array<long double, 3> d{};
                long double squared = gravity.softening * gravity.softening;
                for (Index axis = 0; axis < 3; ++axis) {
                    d[axis] = static_cast<long double>(x[3 * j + axis]) - x[3 * i + axis];
                    squared += d[axis] * d[axis];
                }
                const long double weight = mass[j] / (squared * std::sqrt(squared));
                for (Index axis = 0; axis < 3; ++axis) sum[axis] += weight * d[axis];
            }
            for (Index axis = 0; axis < 3; ++axis) {
                const long double difference = result.at(3 * i + axis) - sum[axis];
                differences += difference * difference;
                sizes += sum[axis] * sum[axis];
            }
        }
        return static_cast<double>(std::sqrt(differences / sizes));
    }
};

struct Contestant {
    std::string name;
    Side side;
    std::function<std::vector<double>()> result;
};

Contestant quern_side(const Cluster& cluster, DType dtype, int threads, const std::string& simd) {
    const Runtime runtime({.threads = threads});
    const auto positions = cluster.positions.astype(dtype).to_device(runtime.device("cpu"));
    const auto masses = cluster.masses.astype(dtype).to_device(positions.device());
    const auto compute = [=] { return nbody::accelerations(positions, masses, gravity); };
    // The plugin reads this when the first call starts it.
    setenv("QUERN_SIMD", simd.c_str(), 1);
    compute();
    unsetenv("QUERN_SIMD");
    require_provider(runtime, "nbody.accelerations", "highway");
    return {message("quern, {}, {} thread{}", simd, threads, threads == 1 ? "" : "s"),
            timed(compute), [=] { return compute().to_vector<double>(); }};
}

Contestant plain_side(const Cluster& cluster, std::string name, PlainLoops::Loop loop) {
    // Each array begins a cache line, and not in the same set of the cache as its neighbours.
    constexpr Index pitch = body_count + 80;
    const auto& cpu = cluster.masses.device();
    const auto host = cpu.runtime().services();
    const int threads = host.thread_count();
    const auto inputs = zeros({4, pitch}, f32, cpu).slice(1, 0, body_count);
    inputs.slice(0, 0, 3).copy_from(cluster.positions.transpose().astype(f32));
    inputs.slice(0, 3, 4).copy_from(cluster.masses.reshape({1, body_count}).astype(f32));
    const auto shares = Tensor::empty({threads, 3, pitch}, f32, cpu);

    const auto compute = [=] {
        const float* const in = inputs.data<float>();
        float* const total = shares.data<float>();
        const PlainBodies bodies{
            body_count,     in,
            in + pitch,     in + 2 * pitch,
            in + 3 * pitch, static_cast<float>(gravity.softening * gravity.softening)};
        host.parallel_for(threads, [&](Index thread) {
            float* const out = total + thread * 3 * pitch;
            std::fill_n(out, 3 * pitch, 0);
            loop(bodies, static_cast<int>(thread), threads, {out, out + pitch, out + 2 * pitch});
        });
        for (Index thread = 1; thread < threads; ++thread)
            for (Index i = 0; i < 3 * pitch; ++i) total[i] += total[thread * 3 * pitch + i];
    };
    const auto total = shares.as_strided({body_count, 3}, {1, pitch}, 0);
    return {std::move(name), timed(compute), [=] { return total.to_vector<double>(); }};
}

Contestant rebound_side(const Cluster& cluster, const WorkFolder& folder) {
    const auto save = [&](std::string_view name, const Tensor& tensor) {
        std::ofstream(folder / name, std::ios::binary)
            .write(static_cast<const char*>(tensor.bytes()), tensor.size() * Index{sizeof(double)});
        return folder / name;
    };
    const std::vector<std::string> command{
        python_with("rebound"),       message("{}/rebound_gravity.py", QUERN_PEERS_DIR),
        save("x", cluster.positions), save("m", cluster.masses),
        to_text(gravity.softening),   folder / "a"};
    const auto result = [file = folder / "a"] {
        std::vector<double> values(3 * body_count);
        std::ifstream(file, std::ios::binary)
            .read(reinterpret_cast<char*>(values.data()), 3 * body_count * sizeof(double));
        return values;
    };
    return {"REBOUND, 1 thread", [=] { return number_after("seconds", run_program(command)); },
            result};
}

std::vector<double> race(const Scoreboard& scores, const Cluster& cluster, DType dtype,
                         const std::vector<Contestant>& field, int rounds) {
    std::vector<Side> sides(field.size());
    std::ranges::transform(field, sides.begin(), &Contestant::side);
    auto seconds = best_times(sides, rounds);
    for (std::size_t i = 0; i < field.size(); ++i) {
        const double error = cluster.error_of(field[i].result()) / dtype.epsilon();
        require_accuracy(field[i].name, error, 2 * std::sqrt(body_count));
        scores.figure(message("{}: {}", dtype, field[i].name),
                      1e-9 * body_count * body_count / seconds[i],
                      message("G pairs/s, error {} epsilon", rounded(error)));
    }
    return seconds;
}

void against_rebound(Scoreboard& scores, const Cluster& cluster, int threads) {
    const WorkFolder folder;
    std::vector<Contestant> field;
    try {
        field.push_back(rebound_side(cluster, folder));
    } catch (const Unavailable& reason) {
        return scores.not_run("f64: REBOUND", reason.what());
    }
    std::vector<std::string> sets{plain_avx2_loops().each_pair_once ? "avx2" : "baseline"};
    if (plain_avx512_loops().each_pair_once) sets.emplace_back("avx512");
    for (const auto& set : sets) {
        field.push_back(quern_side(cluster, f64, threads, set));
        if (threads > 1) field.push_back(quern_side(cluster, f64, 1, set));
    }
    const auto seconds = race(scores, cluster, f64, field, 6);
    for (std::size_t i = 1; i < field.size(); ++i) {
        const auto name = message("f64: {} / REBOUND", field[i].name);
        if (threads > 1 && i % 2 == 0)
            scores.figure(name, seconds[0] / seconds[i], "x");
        else
            scores.judge(name, seconds[0] / seconds[i], "x", at_least(4));
    }
}

void against_plain_loops(Scoreboard& scores, const Cluster& cluster, int threads,
                         const std::string& set, PlainLoops loops) {
    const auto plain = message("plain {} loop", set);
    if (!loops.each_pair_once)
        return scores.not_run("f32: " + plain, "this processor lacks the instructions");
    const auto seconds =
        race(scores, cluster, f32,
             {plain_side(cluster, plain, loops.every_pair_twice),
              plain_side(cluster, plain + ", each pair once", loops.each_pair_once),
              quern_side(cluster, f32, threads, set)},
             20);
    scores.judge(message("f32: quern / {}", plain), seconds[0] / seconds[2], "x", at_least(1.25));
    scores.figure(message("f32: quern / {}, each pair once", plain), seconds[1] / seconds[2], "x");
}

} // namespace

void nbody_row(Scoreboard& scores) {
    const Runtime runtime;
    const Cluster cluster(runtime.device("cpu"));
    against_rebound(scores, cluster, runtime.threads());
    against_plain_loops(scores, cluster, runtime.threads(), "avx2", plain_avx2_loops());
    against_plain_loops(scores, cluster, runtime.threads(), "avx512", plain_avx512_loops());
}

} // namespace quern::benchmarks
