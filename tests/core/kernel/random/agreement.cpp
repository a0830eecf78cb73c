// QUERN_TEST_SEEDS=first,count replaces the seeds, and QUERN_DUMP_KERNELS shows their source.
#include "core/kernel/random/numbers.hpp"
#include "plugins/opencl/setting.hpp"
#include "support/kernel_device.hpp"

#ifdef REAL_NVRTC
#include "cuda/compiler.hpp"
#endif

#include <quern/kernel.hpp>

#include <cstring>
#include <numeric>
#include <set>

using namespace quern;
using namespace quern::testing;

namespace {

std::vector<std::uint64_t> seeds(std::uint64_t usual_count) {
    std::uint64_t first = 1;
    auto count = usual_count * (std::getenv("QUERN_TEST_FULL") ? 20 : 1);
    if (const char* given = std::getenv("QUERN_TEST_SEEDS")) {
        char comma = 0;
        count = 1;
        std::istringstream(given) >> first >> comma >> count;
    }
    std::vector<std::uint64_t> all(count);
    std::iota(all.begin(), all.end(), first);
    return all;
}

/// Talks to a device through the C builder, as a binding for another language would.
class Runner {
public:
    explicit Runner(const Device& device)
        : device_(device), lent_(device.lend()),
          builder_(kernel::detail::Launcher::builder_of(lent_.context)) {}

    RandomKernel kernel_for(std::uint64_t seed) const {
        return random_kernel(seed, builder_.subgroup_size);
    }

    std::string source(const RandomKernel& kernel) const {
        const bridge::Text text;
        REQUIRE(builder_.print(builder_.self, build(kernel.program), text.sink()) == 0);
        return text.str();
    }

    std::vector<Contents> run(const RandomKernel& kernel) const {
        auto results = kernel.arguments;
        std::vector<quern_argument> arguments(results.size());
        std::map<std::size_t, Tensor> buffers;
        for (std::size_t i = 0; i < results.size(); ++i) {
            arguments[i].value = results[i][0];
            if (kernel.program.code[i].opcode != QUERN_OP_BUFFER) continue;
            buffers[i] = upload(results[i], kernel.program.code[i].type.scalar, kernel.offset);
            const auto lent = kernel::detail::tensor_argument(buffers[i], lent_.queue, true);
            arguments[i] = {lent.memory, lent.byte_offset, results[i].size()};
        }
        bridge::checked(builder_.launch, builder_.self, build(kernel.program), lent_.queue,
                        kernel.groups.data(), arguments.data(), arguments.size());
        for (const auto& [i, buffer] : buffers) {
            const auto copy = buffer.to_device("cpu");
            const auto size = copy.dtype().size();
            const auto* next = static_cast<const char*>(copy.bytes());
            for (auto& bits : results[i])
                std::memcpy(&bits, std::exchange(next, next + size), size);
        }
        return results;
    }

private:
    quern_program build(const ir::Program& program) const {
        bridge::Arena arena;
        const auto& size = program.group_size;
        const quern_kernel_source source{sizeof(quern_kernel_source),
                                         program.name.c_str(),
                                         arena.array(program.code, &ir::Instruction::raw),
                                         program.code.size(),
                                         {size[0], size[1], size[2]},
                                         program.subgroup_size};
        quern_program built = nullptr;
        bridge::checked(builder_.build, builder_.self, &source, &built);
        return built;
    }

    Tensor upload(const Contents& contents, DType dtype, std::size_t offset) const {
        std::string bytes(offset * dtype.size(), '\0');
        for (const auto& bits : contents)
            bytes.append(reinterpret_cast<const char*>(&bits), dtype.size());
        const auto count = static_cast<Index>(offset + contents.size());
        return Tensor::from_host(bytes.data(), {count}, dtype, device_)
            .slice(0, static_cast<Index>(offset), count);
    }

    Device device_;
    decltype(device_.lend()) lent_;
    const quern_kernel_builder& builder_;
};

void check_agreement(const Device& device, std::uint64_t usual_count) {
    const Runner runner(device);
    for (const auto seed : seeds(usual_count)) {
        CAPTURE(seed);
        const auto kernel = runner.kernel_for(seed);
        std::string wrong;
        CHECK_NOTHROW(wrong = differences(kernel, oracle(kernel), runner.run(kernel)));
        if (!wrong.empty()) FAIL_CHECK(wrong);
    }
}

} // namespace

// In checked mode this also shows that right programs raise no alarm.
TEST_CASE("random programs give what the oracle gives") {
    ON_EVERY_DEVICE();
    check_agreement(device, device_name == "interpreted" || device_name == "checked" ? 40 : 3);
}

TEST_CASE("random programs use every instruction and every function") {
    std::set<std::pair<quern_opcode, std::string>> seen;
    for (std::uint64_t seed = 1; seed <= 40; ++seed)
        for (const auto& each : random_kernel(seed, 32).program.code)
            seen.emplace(each.opcode, each.opcode == QUERN_OP_MATH     ? each.name
                                      : each.opcode == QUERN_OP_ATOMIC ? to_text(each.immediate)
                                                                       : "");
    // All opcodes up to BALLOT but CHECK_INDEX, which has no result.
    constexpr std::size_t plain_opcodes = 47;
    CHECK(seen.size() == plain_opcodes + QUERN_ATOMIC_COMPARE_EXCHANGE + 1 + functions().size());
}

TEST_CASE("random programs show a device that gets one instruction wrong") {
    const KernelDevice interpreter("interpreted");
    const Runner runner(interpreter.device());
    using Fault = std::pair<quern_opcode, quern_opcode>;
    const auto [right, wrong] = GENERATE(Fault{QUERN_OP_LESS_EQUAL, QUERN_OP_LESS},
                                         Fault{QUERN_OP_POPCOUNT, QUERN_OP_LEADING_ZEROS},
                                         Fault{QUERN_OP_OR, QUERN_OP_XOR});
    std::string found;
    for (std::uint64_t seed = 1; seed <= 10 && found.empty(); ++seed) {
        auto kernel = runner.kernel_for(seed);
        const auto expected = oracle(kernel);
        for (auto& each : kernel.program.code)
            if (each.opcode == right) each.opcode = wrong;
        found = differences(kernel, expected, runner.run(kernel));
    }
    CHECK_THAT(found, Catch::StartsWith("seed "));
}

TEST_CASE("the real NVRTC compiles random programs for sm_80 and sm_90") {
#ifdef REAL_NVRTC
    SKIP_UNLESS(std::filesystem::exists(REAL_NVRTC), "the toolkit has no NVRTC");
    const KernelDevice stand_in("stand-in");
    const Runner runner(stand_in.device());
    const cuda::Compiler compiler({"NVRTC", {REAL_NVRTC}, "install it"});
    for (const auto seed : seeds(1))
        for (const int architecture : {80, 90}) {
            CAPTURE(seed, architecture);
            const auto cubin = compiler.compile(runner.source(runner.kernel_for(seed)),
                                                message("quern_random_{}", seed), architecture);
            CHECK(cubin.substr(1, 3) == "ELF");
        }
#else
    SKIP_UNLESS(false, "the CUDA toolkit is missing");
#endif
}

TEST_CASE("run random programs on Oclgrind", "[.]") {
    const auto device = opencl_runtime({}, {.probe = false}).device("opencl");
    REQUIRE_THAT(device.info().name, Catch::Contains("Oclgrind"));
    check_agreement(device, 2);
}

TEST_CASE("Oclgrind finds no race and no stray access in random programs") {
    SKIP_UNLESS(std::filesystem::exists(QUERN_OCLGRIND_DRIVER), "Oclgrind is not installed");
    // Unoptimised, it sees every access. Oclgrind 21.10 also miscomputes seed 33 once optimised.
    const auto output = stray_lines(
        run_apart("run random programs on Oclgrind",
                  {"OCL_ICD_VENDORS=" QUERN_OCLGRIND_DRIVER, "OCLGRIND_DATA_RACES=1",
                   "OCLGRIND_UNIFORM_WRITES=1", "OCLGRIND_BUILD_OPTIONS=-cl-opt-disable"}));
    INFO(output);
    // Its compiler ignores -w, and prints how many warnings it has for comparisons such as x < x.
    std::istringstream lines(output);
    for (std::string line; std::getline(lines, line);)
        REQUIRE_THAT(line, Catch::Contains(" warning") && Catch::EndsWith(" generated."));
}
