#include "plugins/opencl/setting.hpp"
#include "tiled/plans.hpp"

#include <quern/run_case.hpp>

#include <random>

using namespace quern;
using namespace quern::testing;

namespace {

/// The tiled plans, told that their device is a GPU with one compute unit, groups of 8 and grids of
/// 160. A few hundred bodies then take the paths that a million take on a real one.
class SmallGpu final : public AlgorithmProvider {
public:
    std::string_view name() const override { return "small-gpu"; }
    int priority() const override { return priority::hand_tuned; }
    std::vector<std::string> backends() const override { return {"opencl"}; }
    std::vector<Offer> operations() const override {
        return {{"nbody.accelerations", {f32, f64}},
                {"nbody.potentials", {f32, f64}},
                {"dense.axpy", {f32, c64}}};
    }

    std::unique_ptr<Plan> prepare(const Request& request) const override {
        auto device = *request.raw().device;
        device.kind = QUERN_DEVICE_GPU;
        device.compute_units = 1;
        device.limits.max_group_size = 8;
        device.limits.max_groups[0] = 160;
        auto raw = request.raw();
        raw.device = &device;
        return request.operation() == "dense.axpy" ? tiled::plan_axpy(Request(raw))
                                                   : tiled::plan_direct_sum(Request(raw));
    }
};

Device small_gpu() {
    const EmbeddedPlugin plugin{"small-gpu", [](Plugin& own) { own.add<SmallGpu>(); }};
    return opencl_runtime({}, {.embedded = {plugin}, .probe = false}).device("opencl");
}

/// Every tenth body lies on an earlier one.
Case cloud_with_twins(DType dtype, Index count, double size = 1, Attributes attributes = {}) {
    std::mt19937 random(count);
    std::vector<double> positions(static_cast<std::size_t>(3 * count));
    for (auto& x : positions) x = std::uniform_real_distribution(-size, size)(random);
    for (std::size_t i = 10; i < positions.size() / 3; i += 10)
        std::copy_n(&positions[3 * (random() % i)], 3, &positions[3 * i]);
    return {message("{} bodies in {}", count, dtype),
            {{.dtype = dtype,
              .shape = {count, 3},
              .layout = SampleLayout::scattered,
              .values = positions},
             {dtype, {count}, SampleLayout::padded, 0, size * size}},
            std::move(attributes)};
}

void check_sums(const Device& device, const std::string& operation, const std::string& provider,
                const Case& bodies) {
    INFO(operation << " of " << bodies.name);
    CHECK_NOTHROW(run_case(device, operation, provider, bodies, 1));
}

} // namespace

TEST_CASE("sums that take each pair once agree with the reference") {
    SKIP_WITHOUT_OPENCL();
    const auto device = small_gpu();
    const Attribute softening{"softening", 0.1};
    for (const Index count : {64, 131, 256, 421}) {
        check_sums(device, "nbody.accelerations", "small-gpu", cloud_with_twins(f32, count));
        check_sums(device, "nbody.accelerations", "small-gpu", cloud_with_twins(f32, count, 1e16));
        if (!device.info().supports(f64)) continue;
        check_sums(device, "nbody.potentials", "small-gpu", cloud_with_twins(f64, count));
        check_sums(device, "nbody.potentials", "small-gpu",
                   cloud_with_twins(f64, count, 1, {softening, {"G", 2.5}}));
    }
}

TEST_CASE("a long sum reports its progress, can be stopped, and repeats bit for bit") {
    SKIP_WITHOUT_OPENCL();
    const auto device = opencl_runtime({"tiled"}).device("opencl");
    const auto count = static_cast<Index>(14'000 * std::sqrt(device.info().compute_units));
    const auto bodies = nbody::plummer(count, 1, device).copy_to(device, f32);
    const auto sum = [&](const Control& control) {
        return nbody::accelerations(bodies.positions, bodies.masses, {}, {control});
    };

    std::vector<double> reports;
    const auto first = sum({.progress = [&](double done) { reports.push_back(done); }});
    CHECK(std::ranges::is_sorted(reports));
    CHECK(std::ranges::any_of(reports, [](double done) { return done > 0 && done < 1; }));

    std::stop_source stop;
    CHECK_THROWS_AS(sum({stop.get_token(), [&](double) { stop.request_stop(); }}), Cancelled);
    CHECK((sum({}).to_vector<float>() == first.to_vector<float>()));
}

TEST_CASE("a schedule covers all pairs within the device's limits") {
    std::mt19937 random(1);
    for (int round = 0; round < 300; ++round) {
        const DeviceInfo device{
            .kind = round % 4 == 0 ? DeviceKind::software : DeviceKind::gpu,
            .compute_units = 1 + static_cast<std::uint32_t>(random() % 200),
            .limits = {.max_groups = {round % 2 == 0 ? 65'535U : 1U << 31}, .max_group_size = 256}};
        const auto count = 1 + static_cast<Index>(random() % (Index{2} << random() % 24));
        const tiled::Schedule schedule(device, round % 3 == 0 ? f64 : f32, count);
        const auto& tiling = schedule.tiling();
        bool is_sound = true;
        for (Index first = 0; first < count && is_sound;) {
            const auto launch = schedule.launch_from(first);
            const Index sources = count - (tiling.is_mutual ? first : 0);
            const Index added = tiling.is_mutual ? sources : launch.targets();
            is_sound = launch.targets() > 0 && launch.blocks * tiling.block() >= launch.targets() &&
                       launch.slices * launch.slice_length >= sources &&
                       (!tiling.is_mutual || launch.slice_length % tiling.tile() == 0) &&
                       std::max(launch.blocks * launch.slices,
                                3 * tiled::divide_up(added, schedule.adding_group_size())) <=
                           tiled::group_limit(device);
            first = launch.end;
        }
        INFO(count << " bodies on " << device.compute_units << " units");
        CHECK(is_sound);
    }
}

TEST_CASE("f32 kernels hold no double") {
    for (const auto& source : tiled::gpu_kernel_sources("opencl"))
        if (source.text.find("REAL_BITS 32") != std::string::npos)
            CHECK_THAT(source.text, !Catch::Contains("double") && !Catch::Contains("fp64"));
}

TEST_CASE("run each kind of tiled kernel", "[.]") {
    const auto device = small_gpu();
    REQUIRE_THAT(device.info().name, Catch::Contains("Oclgrind"));
    check_sums(device, "nbody.accelerations", "small-gpu", cloud_with_twins(f32, 37));
    check_sums(device, "nbody.accelerations", "small-gpu", cloud_with_twins(f32, 331));
    check_sums(device, "nbody.accelerations", "small-gpu", cloud_with_twins(f64, 75));
    check_sums(device, "nbody.potentials", "small-gpu", cloud_with_twins(f32, 139));
    for (const auto dtype : {f32, c64}) {
        const Case views{"views",
                         {{dtype, {3, 50, 9}, SampleLayout::column_major},
                          {dtype, {3, 50, 9}, SampleLayout::scattered},
                          {dtype, {}}}};
        CHECK_NOTHROW(run_case(device, "dense.axpy", "small-gpu", views, 1));
    }
    check_sums(opencl_runtime({"tiled"}, {.probe = false}).device("opencl"), "nbody.potentials",
               "tiled", cloud_with_twins(f64, 270));
}

TEST_CASE("run a kernel that races", "[.]") {
    const auto device = small_gpu();
    auto lent = device.lend();
    const Scratch memory(lent, sizeof(int));
    auto* kernel = lent.context.compile(
        "__kernel void race(__global int* x) { *x = get_local_id(0); }", "race");
    lent.context.launch(lent.queue, kernel, linear_grid(1, 2),
                        std::array{bind_memory(memory.memory())});
    CHECK_NOTHROW(device.synchronize());
}

TEST_CASE("Oclgrind finds no race and no stray access in the tiled kernels") {
    SKIP_UNLESS(std::filesystem::exists(QUERN_OCLGRIND_DRIVER), "Oclgrind is not installed");
    const std::vector<std::string> settings{"OCL_ICD_VENDORS=" QUERN_OCLGRIND_DRIVER,
                                            "OCLGRIND_DATA_RACES=1", "OCLGRIND_UNIFORM_WRITES=1",
                                            "OCLGRIND_CHECK_API=1"};
    // Oclgrind exits with 0 whatever it finds, so its output is the test.
    CHECK_THAT(run_apart("run a kernel that races", settings), Catch::Contains("data race"));
    const auto findings = stray_lines(run_apart("run each kind of tiled kernel", settings));
    INFO(findings);
    CHECK(findings.empty());
}
