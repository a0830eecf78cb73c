#include "nbody/kernels/path_order.hpp"
#include "nbody/kernels/path_tree.hpp"
#include "plugins/opencl/setting.hpp"
#include "portable/nbody/point_sum_plan.hpp"
#include "support/kernel_device.hpp"
#include "support/small_gpu.hpp"

#include <quern/nbody/close_pairs.hpp>

#ifdef REAL_NVRTC
#include "plugins/cuda/real_compiler.hpp"
#endif

using namespace quern;
using namespace quern::testing;

namespace {

const bool runs_everything = std::getenv("QUERN_TEST_FULL") != nullptr;

RuntimeOptions with_points_on_small_gpu() {
    const auto plan = [](const Request& request) {
        portable::KernelShelf shelf;
        return portable::plan_point_sum(request, shelf);
    };
    return {.embedded = {SmallGpu::plugin(plan)}, .probe = false};
}

Case moving_points(DType dtype, Index points, Index bodies) {
    const auto some = cloud_with_twins(dtype, points).inputs[0];
    const auto others = cloud_with_twins(dtype, bodies).inputs;
    return {message("{} points and {} bodies in {}", points, bodies, dtype),
            {some, {dtype, {points, 3}}, others[0], {dtype, {bodies, 3}}, others[1]}};
}

/// With one slice and several, and with one point a group.
void check_each_kind_of_jerks(const Device& device) {
    for (const auto& [points, bodies] : {std::array<Index, 2>{3, 300}, {37, 37}, {400, 5}})
        check_sums(device, "nbody.jerks", "small-gpu", moving_points(f32, points, bodies));
}

void check_listed_cases(const Device& device, const std::string& operation) {
    for (const auto dtype : runs_everything ? std::vector{f32, f64} : std::vector{f32})
        for (const auto& each : device.runtime().operation(operation).cases(dtype))
            if (device.info().supports(dtype)) check_sums(device, operation, "portable", each);
}

/// Calls `take(kernel, name)` for each kernel that a GPU gets.
template <class T> void for_each_gpu_kernel(const auto& take) {
    using namespace nbody::kernels;
    const auto tiling = portable::tilings_for(DeviceKind::gpu, dtype_of<T>)[0];
    take(find_close_paths<T>(), "find_close_paths");
    take(sum_at_points<T>(tiling, true, false), "jerks");
    take(sum_at_points<T>(tiling, true, true), "jerks");
    take(sum_at_points<T>(tiling, false, false), "field");
    take(sum_at_points<T>(tiling, false, true), "field");
    take(add_point_slices<T>(256), "add_point_slices");
    take(sample_paths<T>(), "sample_paths");
    take(make_path_keys<T>(), "make_path_keys");
    take(build_path_level<T>(), "build_path_level");
    take(describe_close_paths<T>(), "describe_close_paths");
}

} // namespace

TEST_CASE("the portable fields, jerks and close pairs pass the conformance cases") {
    ON_EVERY_DEVICE();
    // The checks of whole devices take these cases to `cpu` and OpenCL in any run.
    if (!runs_everything && device_name != "interpreted") return;
    for (const char* operation : {"nbody.field", "nbody.jerks", "nbody.close_pairs"})
        check_listed_cases(device, operation);
}

TEST_CASE("portable jerks agree with the reference on the paths that a GPU takes") {
    const auto name = GENERATE(from_range(KernelDevice::names()));
    CAPTURE(name);
    if (runs_everything || name == "checked" || name == "stand-in")
        check_each_kind_of_jerks(KernelDevice(name, with_points_on_small_gpu()).device());
}

TEST_CASE("the portable search finds the first of 200 million close pairs without the rest") {
    const KernelDevice cpu("compiled");
    const auto places = make_sample({f32, {20'000, 3}}, cpu.device(), 1).tensor();
    const auto reaches = full({20'000}, 5.0, f32, cpu.device());
    const auto found =
        nbody::close_pairs(places, places, reaches, reaches, 2, {.provider = "portable"});
    CHECK(found.pairs.to_vector<Index>() == std::vector<Index>{0, 1, 0, 2});
}

TEST_CASE("the kernels of points and paths for f32 hold no double") {
    ON_EVERY_DEVICE();
    if (device.is_host()) return;
    for_each_gpu_kernel<float>([&](const auto& kernel, const char*) {
        CHECK_THAT(kernel.source(device), !Catch::Contains("double") && !Catch::Contains("fp64"));
    });
}

TEST_CASE("run each kernel of points and paths", "[.]") {
    const auto device =
        opencl_runtime({"portable-nbody", "portable-tensor"}, with_points_on_small_gpu())
            .device("opencl");
    REQUIRE_THAT(device.info().name, Catch::Contains("Oclgrind"));
    check_each_kind_of_jerks(device);
    check_sums(device, "nbody.close_pairs", "portable",
               device.runtime().operation("nbody.close_pairs").cases(f32).front());
}

TEST_CASE("Oclgrind finds no race and no stray access in the kernels of points and paths") {
    SKIP_UNLESS(runs_everything, "QUERN_TEST_FULL is not set");
    SKIP_UNLESS(std::filesystem::exists(QUERN_OCLGRIND_DRIVER), "Oclgrind is not installed");
    const auto findings =
        stray_lines(run_apart("run each kernel of points and paths", oclgrind_settings));
    INFO(findings);
    CHECK(findings.empty());
}

TEST_CASE("the real NVRTC compiles the kernels of points and paths without spills") {
#ifdef REAL_NVRTC
    SKIP_UNLESS(has_nvrtc, "the toolkit has no NVRTC");
    const KernelDevice cuda("stand-in", {.probe = false});
    int count = 0;
    const auto compile = [&](const auto& kernel, const std::string& name) {
        INFO(name);
        if (runs_everything || count++ == 0)
            check_no_spills(kernel.source(cuda.device()), "quern_" + name);
    };
    for_each_gpu_kernel<float>(compile);
    for_each_gpu_kernel<double>(compile);
#else
    SKIP_UNLESS(false, "the CUDA toolkit is missing");
#endif
}
