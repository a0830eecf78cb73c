#include "benchmarks/gravity_race.hpp"
#include "benchmarks/rebound_gravity.hpp"
#include "benchmarks/rows.hpp"

namespace quern::benchmarks {
namespace {

constexpr Index body_count = 16'384;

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

Contestant rebound_side(const Cluster& cluster) {
    const auto peer =
        std::make_shared<ReboundGravity>(cluster.positions, cluster.masses, gravity.softening);
    return {"REBOUND, 1 thread", [=] { return peer->run(); }, [=] { return peer->result(); }};
}

void against_rebound(Scoreboard& scores, const Cluster& cluster, int threads) {
    std::vector<Contestant> field;
    try {
        field.push_back(rebound_side(cluster));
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
    const Cluster cluster(runtime.device("cpu"), body_count);
    against_rebound(scores, cluster, runtime.threads());
    against_plain_loops(scores, cluster, runtime.threads(), "avx2", plain_avx2_loops());
    against_plain_loops(scores, cluster, runtime.threads(), "avx512", plain_avx512_loops());
}

} // namespace quern::benchmarks
