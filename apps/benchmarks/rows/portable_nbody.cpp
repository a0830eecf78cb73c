#include "benchmarks/gravity_race.hpp"
#include "benchmarks/rows.hpp"

namespace quern::benchmarks {
namespace {

Contestant provider_side(const Cluster& cluster, const Device& device, DType dtype,
                         const std::string& provider) {
    const auto positions = cluster.positions.astype(dtype).to_device(device);
    const auto masses = cluster.masses.astype(dtype).to_device(device);
    const auto compute = [=] {
        return nbody::accelerations(positions, masses, gravity, {.provider = provider});
    };
    return {message("{} on {}, {} bodies", provider, device.id(), cluster.count()),
            queued(device, compute), [=] { return compute().to_vector<double>(); }};
}

void portable_against_plain_loop(Scoreboard& scores, const Cluster& cluster, const Device& cpu) {
    race(scores, cluster, f64, {provider_side(cluster, cpu, f64, "portable")}, 5);
    const auto loop = plain_avx2_loops().every_pair_twice;
    if (!loop)
        return scores.not_run("f32: plain avx2 loop", "this processor lacks the instructions");
    const auto seconds = race(scores, cluster, f32,
                              {plain_side(cluster, "plain avx2 loop", loop),
                               provider_side(cluster, cpu, f32, "portable")},
                              20);
    scores.judge("f32: portable / plain avx2 loop", seconds[0] / seconds[1], "x", at_least(0.8));
}

void portable_against_tiled(Scoreboard& scores, const Cluster& cluster, const Device& device) {
    const double pairs = std::pow(static_cast<double>(cluster.count()), 2);
    for (const auto dtype : {f32, f64}) {
        if (!device.info().supports(dtype)) continue;
        const auto seconds = race(scores, cluster, dtype,
                                  {provider_side(cluster, device, dtype, "tiled"),
                                   provider_side(cluster, device, dtype, "portable")},
                                  8);
        scores.judge(message("{}: portable / tiled", dtype), seconds[0] / seconds[1], "x",
                     at_least(0.95));
        if (dtype == f32 && cluster.count() >= 16'384 &&
            device.info().name.find("H100") != std::string::npos)
            scores.judge("f32: portable on an H100", 1e-9 * pairs / seconds[1], "G pairs/s",
                         at_least(2400));
    }
}

void portable_variants(const Scoreboard& scores, const Cluster& cluster, const Device& device) {
    const Index count = cluster.count();
    std::vector<Contestant> field;
    for (const auto& variant : device.runtime().variants(
             {"nbody.accelerations", device, {{f32, {count, 3}}, {f32, {count}}}}, "portable"))
        field.push_back(provider_side(cluster, device, f32, "portable:" + variant));
    race(scores, cluster, f32, field, 4);
}

} // namespace

void portable_nbody_row(Scoreboard& scores) {
    const Runtime runtime;
    for (const auto& device : devices_to_time(runtime)) {
        const auto counts = device.info().kind == DeviceKind::gpu
                                ? std::vector<Index>{1024, 4096, 16'384, 65'536, 262'144}
                                : std::vector<Index>{16'384};
        const auto compare =
            device.is_host() ? portable_against_plain_loop : portable_against_tiled;
        for (const Index count : counts) compare(scores, Cluster(runtime.host(), count), device);
        portable_variants(scores, Cluster(runtime.host(), 16'384), device);
    }
}

} // namespace quern::benchmarks
