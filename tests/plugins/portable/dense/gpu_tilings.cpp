// The kernels for GPUs, under the two tools that find races and stray accesses without one.
#include "plugins/opencl/setting.hpp"
#include "plugins/portable/dense/cases.hpp"
#include "plugins/portable/dense/gpu_provider.hpp"

namespace quern::testing {
namespace {

/// Edges in every direction, and enough along k to go round the stages.
std::vector<Case> edge_cases(DType dtype, const portable::Tiling& tiling) {
    const Index k = Index{tiling.depth} * (tiling.stages + 1) + 8;
    const Attributes turned{{"transpose_a", true}, {"transpose_b", true}, {"conjugate_a", true}};
    const Sample scalar{dtype, {}};
    return {
        {"lines", {{dtype, {40, k}}, {dtype, {k, 24}}, {dtype, {40, 24}}, scalar, scalar}},
        {"turned", {{dtype, {k - 3, 35}}, {dtype, {19, k - 3}, SampleLayout::scattered}}, turned},
        {"odd, one broadcast", {{dtype, {2, 9, k - 1}}, {dtype, {k - 1, 11}}}}};
}

void check_tilings(const Device& device, const std::vector<portable::Tiling>& tilings,
                   DType dtype) {
    for (const auto& tiling : tilings)
        for (const auto& each : edge_cases(dtype, tiling))
            check_case(device, "gpu:" + portable::name_of(tiling), each);
}

/// The smallest tile, and the two kinds of dots.
std::vector<portable::Tiling> last_three(const std::vector<portable::Tiling>& tilings) {
    return {tilings.end() - 3, tilings.end()};
}

} // namespace

TEST_CASE("the tilings for GPUs are clean in checked mode") {
    const auto device = GpuTilings::runtime({.kernel_mode = KernelMode::checked}).host();
    for (const auto dtype : {f32, f64, c64, c128, f16, bf16}) {
        const auto tilings = gpu_tilings(dtype);
        check_tilings(device, is_full_test() || dtype == f32 ? tilings : last_three(tilings),
                      dtype);
    }
    check_tilings(device, last_three(gpu_tilings(f16, false)), f16);
    for (const auto& tiling : last_three(gpu_tilings(f32)))
        check_case(device, "gpu:" + portable::name_of(tiling),
                   {"slices", {{f32, {2, 8, 1100}}, {f32, {1100, 4}}, {f32, {2, 8, 4}}}});
}

TEST_CASE("every element is made where the last band of tiles is short") {
    const auto device = GpuTilings::runtime({.kernel_mode = KernelMode::checked}).host();
    const auto tiling = last_three(gpu_tilings(f32))[0];
    check_case(device, "gpu:" + portable::name_of(tiling),
               {"tall", {{f32, {Index{10} * tiling.rows + 1, 5}}, {f32, {5, tiling.columns + 1}}}});
}

TEST_CASE("run each kind of dense kernel", "[.]") {
    const auto device = GpuTilings::runtime({}).device("opencl");
    REQUIRE_THAT(device.info().name, Catch::Contains("Oclgrind"));
    check_tilings(device, last_three(gpu_tilings(f32)), f32);
    if (is_full_test())
        for (const auto dtype : {c128, f16})
            check_tilings(device, last_three(gpu_tilings(dtype)), dtype);
    check_case(device, "gpu:dots-32", matmul_cases(device, f32, {"long inner axis"})[0]);
    check_case(device, "portable", {"lines", {{f32, {37}}, {f32, {37}}}}, "dense.axpy");
    const Sample strided{f32, {7, 5}, SampleLayout::padded};
    check_case(device, "portable", {"strided", {strided, strided, {f32, {}}}}, "dense.axpy");
    check_case(device, "gpu:" + portable::name_of(small_panels), edge_cases(c64, small_panels)[1]);
}

TEST_CASE("Oclgrind finds no race and no stray access in the dense kernels") {
    SKIP_UNLESS(std::filesystem::exists(QUERN_OCLGRIND_DRIVER) &&
                    std::filesystem::exists(plugin_file("opencl")),
                "Oclgrind or the opencl plugin is missing");
    // Oclgrind exits with 0 whatever it finds, so its output is the test.
    const auto findings =
        stray_lines(run_apart("run each kind of dense kernel",
                              {"OCL_ICD_VENDORS=" QUERN_OCLGRIND_DRIVER, "OCLGRIND_DATA_RACES=1",
                               "OCLGRIND_UNIFORM_WRITES=1", "OCLGRIND_LOCAL_MEM_SIZE=262144"}));
    INFO(findings);
    CHECK(findings.empty());
}

} // namespace quern::testing
