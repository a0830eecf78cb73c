// The portable tree's kernels on each device, and under the tools that find faults in them.
#include "plugins/opencl/setting.hpp"
#include "support/kernel_device.hpp"
#include "support/small_gpu.hpp"

#ifdef REAL_NVRTC
#include "plugins/cuda/real_compiler.hpp"
#endif

#include <quern/tuning.hpp>

#include <set>

namespace quern::testing {
namespace {

const bool runs_everything = std::getenv("QUERN_TEST_FULL") != nullptr;
const bool names_devices = std::getenv("QUERN_TEST_DEVICES") != nullptr;
const std::string accelerations = "nbody.tree_accelerations";
const std::string potentials = "nbody.tree_potentials";

/// Enough bodies for several flocks, and for two levels of blocks.
Case small_cloud(DType dtype) {
    return cloud_with_twins(dtype, 271, 1, {{"theta", 0.6}, {"softening", 0.01}, {"G", -2.5}});
}

void check_variants(const Device& device, const std::string& operation, DType dtype) {
    const auto variants =
        device.runtime().variants({operation, device, small_cloud(dtype).inputs}, "portable");
    REQUIRE(variants.size() > 2);
    for (const auto& variant : variants)
        check_sums(device, operation, "portable:" + variant, small_cloud(dtype));
}

} // namespace

TEST_CASE("the portable tree passes the conformance cases") {
    SKIP_UNLESS(runs_everything || names_devices, "it takes long; set QUERN_TEST_FULL=1");
    ON_EVERY_DEVICE();
    const bool is_slow =
        device_name == "interpreted" || device_name == "checked" || device_name == "stand-in";
    for (const auto dtype : {f32, f64}) {
        if (!device.info().supports(dtype)) continue;
        for (const auto& operation : {accelerations, potentials}) {
            for (const auto& each : device.runtime().operation(operation).cases(dtype))
                if (!is_slow || element_count(each.inputs[1].shape) <= 700)
                    check_sums(device, operation, "portable", each);
            check_variants(device, operation, dtype);
        }
    }
}

TEST_CASE("checked mode finds no race and no stray access in any variant of the portable tree") {
    check_variants(KernelDevice("checked").device(), accelerations, f32);
}

TEST_CASE("no number makes the portable tree hang or read outside its arrays") {
    const KernelDevice checked("checked");
    using Limits = std::numeric_limits<float>;
    const std::array odd{0.0F,
                         -0.0F,
                         Limits::denorm_min(),
                         -Limits::min(),
                         Limits::max(),
                         -Limits::max(),
                         Limits::infinity(),
                         -Limits::infinity(),
                         Limits::quiet_NaN()};
    constexpr Index count = 150;
    std::mt19937 random(7);
    for (const std::size_t kinds : {4, 6, 9})
        for (const unsigned rarity : {1, 20}) {
            std::vector<float> numbers(4 * count);
            for (auto& x : numbers)
                x = random() % rarity == 0 ? odd[random() % kinds]
                                           : std::uniform_real_distribution(0.0F, 1.0F)(random);
            const auto table = Tensor::from<float>(numbers, {4, count}, checked.device());
            const auto result = nbody::tree_potentials(table.slice(0, 0, 3).transpose(),
                                                       table.slice(0, 3, 4).reshape({count}), {},
                                                       0.5, {.provider = "portable"})
                                    .to_vector<float>();
            const auto is_nan = [](float x) { return std::isnan(x); };
            CAPTURE(kinds, rarity);
            if (kinds == 4) CHECK(std::ranges::none_of(result, is_nan));
            if (kinds == 9) CHECK(std::ranges::all_of(result, is_nan));
        }
}

TEST_CASE("run the portable tree's kernels", "[.]") {
    const auto device = opencl_runtime({"portable-nbody-tree", "portable-tensor"}, {.probe = false})
                            .device("opencl");
    REQUIRE_THAT(device.info().name, Catch::Contains("Oclgrind"));
    check_sums(device, accelerations, "portable:32x1x2-16", small_cloud(f32));
    check_sums(device, potentials, "portable", small_cloud(f64));
}

TEST_CASE("Oclgrind finds no race and no stray access in the portable tree") {
    SKIP_UNLESS(std::filesystem::exists(QUERN_OCLGRIND_DRIVER), "Oclgrind is not installed");
    SKIP_UNLESS(runs_everything, "it takes long; set QUERN_TEST_FULL=1");
    const auto findings =
        stray_lines(run_apart("run the portable tree's kernels", oclgrind_settings));
    INFO(findings);
    CHECK(findings.empty());
}

TEST_CASE("the portable tree runs on CUDA, and compiles for sm_80 and sm_90 without spills") {
#ifdef REAL_NVRTC
    SKIP_UNLESS(has_nvrtc, "the toolkit has no NVRTC");
    const auto dtype =
        GENERATE(from_range(runs_everything ? std::vector{f32, f64} : std::vector{f32}));
    const TemporaryFolder folder;
    const ScopedVariable dump("QUERN_DUMP_KERNELS", folder.path().string());
    const KernelDevice cuda("stand-in", {.probe = false});
    check_sums(cuda.device(), accelerations, "portable", small_cloud(dtype));
    if (runs_everything)
        for (const auto& operation : {accelerations, potentials})
            check_variants(cuda.device(), operation, dtype);

    std::set<std::string> entries;
    for (const auto& file : std::filesystem::directory_iterator(folder.path())) {
        std::ostringstream text;
        text << std::ifstream(file.path()).rdbuf();
        const auto source = text.str();
        const auto name = source.find(" quern_tree_");
        if (file.path().extension() != ".cu" || name == std::string::npos) continue;
        const auto entry = source.substr(name + 1, source.find('(', name) - name - 1);
        entries.insert(entry);
        CAPTURE(message("{}", dtype), file.path().filename());
        if (dtype == f32) CHECK(source.find("double") == std::string::npos);
        if (runs_everything || entry == "quern_tree_accelerations") check_no_spills(source, entry);
    }
    CHECK(entries.size() == (runs_everything ? 7 : 6));
#else
    SKIP_UNLESS(false, "the CUDA toolkit is missing");
#endif
}

} // namespace quern::testing
