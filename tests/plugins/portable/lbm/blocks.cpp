#include "plugins/opencl/setting.hpp"
#include "plugins/portable/lbm/trials.hpp"
#include "support/kernel_device.hpp"

#ifdef REAL_NVRTC
#include "plugins/cuda/real_compiler.hpp"
#endif

#include <quern/run_case.hpp>

#include <malloc.h>
#include <set>

namespace quern::testing {
namespace {

const bool runs_everything = std::getenv("QUERN_TEST_FULL") != nullptr;
const bool names_devices = std::getenv("QUERN_TEST_DEVICES") != nullptr;

void check_random_blocks(const Device& device, const Method& method, unsigned count) {
    for (unsigned seed = 0; seed < count; ++seed) {
        CAPTURE(seed);
        const auto parts = random_parts(method.scheme, seed);
        check_against_reference(device, parts, method);
        if (seed % 3 == 0) check_parts_give_same_bits(device, parts, method.dtype);
    }
}

/// Periodic, with neither solids nor links.
BlockParts open_space(lbm::Scheme scheme, const Cell& cells) {
    scheme.periodic = cells[2] > 1 ? 7 : 3;
    return {scheme, cells, std::vector<std::uint8_t>(element_count(cells))};
}

} // namespace

TEST_CASE("random portable blocks agree with the reference, with no race or stray access") {
    const KernelDevice checked("checked", {.probe = false});
    for (const auto& method : {flat_method, half_method, wide_method})
        check_random_blocks(checked.device(), method, 12);
}

TEST_CASE("portable blocks pass the conformance cases, and random ones, on every device") {
    SKIP_UNLESS(runs_everything || names_devices, "it takes long; set QUERN_TEST_FULL=1");
    ON_EVERY_DEVICE();
    for (const auto& method : {flat_method, half_method, wide_method})
        if (device.info().supports(method.dtype))
            check_random_blocks(device, method, device_name == "stand-in" ? 6 : 60);
    for (const auto& each : device.runtime().operation("lbm.block").cases(f32)) {
        INFO(each.name);
        CHECK_NOTHROW(run_case(device, "lbm.block", "portable", each, 1));
    }
}

TEST_CASE("a portable block gives the same bits on any number of threads and in any regions") {
    lbm::Sketch sketch{flat_method.scheme, {531, 300, 1}};
    sketch.sides[0].velocity = {0.05, 0, 0};
    sketch.sides[1].rule = lbm::Rule::opening;
    sketch.bodies.push_back(lbm::Sketch::ball({200, 140, 0}, 60.3));
    const auto parts = sketch.parts();
    std::vector<std::vector<double>> results;
    for (const int threads : {1, 3}) {
        const KernelDevice cpu("compiled", {.threads = threads, .probe = false});
        auto block = make_block(parts, f32, cpu.device());
        block.advance(scales_for(block, 21));
        results.push_back(numbers(block.save({{0, 70, 0}, {531, 90, 1}})));
        results.push_back(numbers(block.loads(noise(block, {7, 3}, 4, 3))));
        if (threads > 1) check_parts_give_same_bits(cpu.device(), parts, f32);
    }
    CHECK((results[0] == results[2]));
    CHECK(results[1] == results[3]);
}

TEST_CASE("what a portable block holds in its solids reaches no result and is no fault") {
    const KernelDevice checked("checked", {.probe = false});
    lbm::Sketch sketch{flat_method.scheme, {9, 9, 1}};
    sketch.bodies.push_back(lbm::Sketch::ball({4, 4, 0}, 2.4));
    auto block = make_block(sketch.parts(), f32, checked.device());
    block.load(Tensor::from(std::vector(81, std::nanf("")), {1, 3, 3, 9}, block.device()),
               {3, 3, 0});
    block.advance(scales_for(block, 6));
    CHECK_FALSE(block.fault());
    for (const auto& result : {block.save(block.whole()), block.read(block.whole()),
                               block.loads(noise(block, {7, 3}, 4, 3))})
        CHECK(std::ranges::all_of(numbers(result), [](double value) { return value == 0; }));
}

TEST_CASE("a portable cavity of 128 cubed keeps at most 88 bytes a cell, or 49 in f16") {
    SKIP_UNLESS(runs_everything, "it takes long; set QUERN_TEST_FULL=1");
    const auto [storage, most] =
        GENERATE(table<lbm::Storage, Index>({{lbm::Storage::full, 88}, {lbm::Storage::half, 49}}));
    const auto parts = lbm::Sketch{{.storage = storage}, {128, 128, 128}}.parts();
    const KernelDevice cpu("compiled", {.probe = false});
    const auto resident = [&] {
        cpu.device().trim_pool();
        malloc_trim(0);
        Index pages = 0;
        std::ifstream("/proc/self/statm") >> pages >> pages;
        return pages * sysconf(_SC_PAGESIZE) / element_count(parts.cells);
    };
    make_block(parts, f32, cpu.device()).fault();
    const Index before = resident();
    auto block = make_block(parts, f32, cpu.device());
    CHECK(resident() - before < 8);
    block.fault();
    CHECK(resident() - before <= most);
    CHECK(resident() - before > most * 3 / 4);
}

TEST_CASE("a portable block of more than 2^31 populations is right at its far corner") {
    SKIP_UNLESS(runs_everything, "it takes 5 GB; set QUERN_TEST_FULL=1");
    const KernelDevice cpu("compiled", {.probe = false});
    const auto near_corner = [&](const Cell& cells) {
        auto block = make_block(open_space(half_method.scheme, cells), f32, cpu.device());
        const auto last = [&](Index n) {
            return Region{{cells[0] - n, cells[1] - n, cells[2] - n}, cells};
        };
        stir(block, last(2));
        block.advance(scales_for(block, 3));
        return std::array{block.save(last(5)), block.read({{}, {3, 3, 3}})};
    };
    const auto vast = near_corner({512, 480, 480});
    const auto small = near_corner({10, 10, 10});
    CHECK(std::ranges::max(numbers(small[1])) > 0);
    for (const std::size_t k : {0, 1}) CHECK(largest_difference(vast[k], small[k]) == 0);
}

TEST_CASE("run the kernels of portable blocks", "[.]") {
    const auto device =
        opencl_runtime({"portable-lbm", "portable-tensor"}, {.probe = false}).device("opencl");
    REQUIRE_THAT(device.info().name, Catch::Contains("Oclgrind"));
    for (const auto& method : {flat_method, half_method}) check_random_blocks(device, method, 4);
    for (const auto& each : device.runtime().operation("lbm.block").cases(f32))
        if (each.name == "by regions, periodic in z")
            CHECK_NOTHROW(run_case(device, "lbm.block", "portable", each, 1));
}

TEST_CASE("Oclgrind finds no race and no stray access in portable blocks") {
    SKIP_UNLESS(std::filesystem::exists(QUERN_OCLGRIND_DRIVER), "Oclgrind is not installed");
    SKIP_UNLESS(runs_everything, "it takes long; set QUERN_TEST_FULL=1");
    const auto findings =
        stray_lines(run_apart("run the kernels of portable blocks", oclgrind_settings));
    INFO(findings);
    CHECK(findings.empty());
}

TEST_CASE("portable blocks run on CUDA, and compile for sm_80 and sm_90 without spills") {
#ifdef REAL_NVRTC
    SKIP_UNLESS(has_nvrtc, "the toolkit has no NVRTC");
    const auto method =
        GENERATE(from_range(runs_everything ? std::vector{half_method, flat_method, wide_method}
                                            : std::vector{half_method}));
    const TemporaryFolder folder;
    const ScopedVariable dump("QUERN_DUMP_KERNELS", folder.path().string());
    const KernelDevice cuda("stand-in", {.probe = false});
    const Index depth = method.scheme.lattice == lbm::Lattice::d2q9 ? 1 : 3;
    lbm::Sketch sketch{method.scheme, {9, 5, depth}};
    sketch.sides[1].rule = lbm::Rule::opening;
    sketch.bodies.push_back(lbm::Sketch::ball({4, 2, 0}, 1.3));
    check_against_reference(cuda.device(), sketch.parts(), method);

    std::set<std::string> entries;
    for (const auto& file : std::filesystem::directory_iterator(folder.path())) {
        std::ostringstream text;
        text << std::ifstream(file.path()).rdbuf();
        const auto source = text.str();
        const auto name = source.find(" quern_lbm_");
        if (file.path().extension() != ".cu" || name == std::string::npos) continue;
        const auto entry = source.substr(name + 1, source.find('(', name) - name - 1);
        entries.insert(entry);
        CAPTURE(file.path().filename());
        if (method.dtype == f32) CHECK(source.find("double") == std::string::npos);
        if (runs_everything || entry == "quern_lbm_sweep") check_no_spills(source, entry);
    }
    CHECK(entries.size() == 7);
#else
    SKIP_UNLESS(false, "the CUDA toolkit is missing");
#endif
}

} // namespace quern::testing
