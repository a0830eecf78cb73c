#include "plugins/opencl/setting.hpp"
#include "portable/nbody/direct_sum_plan.hpp"
#include "support/kernel_device.hpp"
#include "support/small_gpu.hpp"

#ifdef REAL_NVRTC
#include "plugins/cuda/real_compiler.hpp"
#endif

using namespace quern;
using namespace quern::testing;

namespace {

const bool is_full_run = std::getenv("QUERN_TEST_FULL") != nullptr;
const std::array<std::string, 2> operations{"nbody.accelerations", "nbody.potentials"};

RuntimeOptions with_small_gpu() {
    return {.embedded = {SmallGpu::plugin(portable::plan_direct_sum)}, .probe = false};
}

/// Whether billions of pairs take about a second.
bool is_quick(const std::string& device_name) {
    return device_name != "interpreted" && device_name != "checked" && device_name != "stand-in";
}

/// The root mean square of the relative errors of 100 potentials, in epsilon.
double error_of_potentials(const Device& device, Index count) {
    const auto bodies = nbody::plummer(count, 1, device.runtime().host()).copy_to(device, f32);
    const auto result =
        nbody::potentials(bodies.positions, bodies.masses, {}, {.provider = "portable"})
            .to_vector<double>();
    const auto x = bodies.positions.to_vector<double>();
    const auto mass = bodies.masses.to_vector<double>();
    double squares = 0;
    for (Index i = 0; i < count; i += count / 100) {
        double exact = 0;
        for (Index j = 0; j < count; ++j)
            if (j != i)
                exact -= mass[j] / std::hypot(x[3 * i] - x[3 * j], x[3 * i + 1] - x[3 * j + 1],
                                              x[3 * i + 2] - x[3 * j + 2]);
        squares += std::pow(result[i] / exact - 1, 2);
    }
    return std::sqrt(squares / 100) / f32.epsilon();
}

} // namespace

TEST_CASE("the portable direct sums pass the conformance cases") {
    ON_EVERY_DEVICE();
    for (const auto& operation : operations)
        for (const auto dtype : {f32, f64}) {
            if (!device.info().supports(dtype)) continue;
            for (const auto& each : device.runtime().operation(operation).cases(dtype))
                if (is_full_run || element_count(each.inputs[1].shape) < 1000)
                    check_sums(device, operation, "portable", each);
        }
}

TEST_CASE("each variant of the portable direct sum agrees with the reference") {
    ON_EVERY_DEVICE();
    for (const auto dtype : is_full_run ? std::vector{f32, f64} : std::vector{f32}) {
        if (!device.info().supports(dtype)) continue;
        for (const auto& tiling : portable::tilings_for(device.info().kind, dtype))
            check_sums(device, operations[0], "portable:" + portable::name_of(tiling),
                       cloud_with_twins(dtype, tiling.block() + 77));
    }
}

TEST_CASE("portable sums that take each pair once agree with the reference") {
    const auto name = GENERATE(from_range(KernelDevice::names()));
    CAPTURE(name);
    check_mutual_sums(KernelDevice(name, with_small_gpu()).device());
}

TEST_CASE("the error of a portable sum in f32 does not grow with its length") {
    ON_EVERY_DEVICE();
    if (!is_quick(device_name)) return;
    const double error = error_of_potentials(device, 60'000);
    CHECK(error < 1);
    // A GPU cuts 200 bodies into slices so short that only the last rounding is left to compare.
    if (device.info().kind != DeviceKind::gpu) CHECK(error < error_of_potentials(device, 200));
}

TEST_CASE("a long portable sum reports its progress, can be stopped, and repeats bit for bit") {
    ON_EVERY_DEVICE();
    if (is_quick(device_name)) check_long_sum(device, "portable");
}

TEST_CASE("the portable kernels for f32 hold no double") {
    ON_EVERY_DEVICE();
    if (device.is_host()) return;
    const auto check = [&](const auto& kernel) {
        CHECK_THAT(kernel.source(device), !Catch::Contains("double") && !Catch::Contains("fp64"));
    };
    for (const auto& tiling : portable::tilings_for(DeviceKind::gpu, f32))
        for (const int components : {3, 1})
            check(nbody::kernels::sum_slices<float>(tiling, components));
    check(nbody::kernels::add_slices<float>(64, true));
}

TEST_CASE("run each kind of portable sum", "[.]") {
    const auto device = opencl_runtime({"portable-nbody"}, with_small_gpu()).device("opencl");
    REQUIRE_THAT(device.info().name, Catch::Contains("Oclgrind"));
    check_each_kind_of_sum(device);
    check_sums(device, "nbody.potentials", "portable", cloud_with_twins(f64, 270));
}

TEST_CASE("Oclgrind finds no race and no stray access in the portable sums") {
    SKIP_UNLESS(std::filesystem::exists(QUERN_OCLGRIND_DRIVER), "Oclgrind is not installed");
    const auto findings =
        stray_lines(run_apart("run each kind of portable sum", oclgrind_settings));
    INFO(findings);
    CHECK(findings.empty());
}

TEST_CASE("the real NVRTC compiles the portable sums for sm_80 and sm_90 without spills") {
#ifdef REAL_NVRTC
    SKIP_UNLESS(has_nvrtc, "the toolkit has no NVRTC");
    const KernelDevice cuda("stand-in", {.probe = false});
    const auto compile = [&](const auto& kernel, const std::string& name) {
        check_no_spills(kernel.source(cuda.device()), "quern_" + name);
    };
    for (const auto dtype : {f32, f64})
        visit_real(dtype, [&]<class T>(T) {
            for (const auto& tiling : portable::tilings_for(DeviceKind::gpu, dtype)) {
                INFO(message("{} in {}", portable::name_of(tiling), dtype));
                compile(nbody::kernels::sum_slices<T>(tiling, 3), "accelerations");
                if (is_full_run) compile(nbody::kernels::sum_slices<T>(tiling, 1), "potentials");
            }
            compile(nbody::kernels::add_slices<T>(256, true), "add_slices");
        });
#else
    SKIP_UNLESS(false, "the CUDA toolkit is missing");
#endif
}
