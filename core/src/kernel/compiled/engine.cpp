// Runs kernels on `cpu` as vector code from the system's C compiler.
#include "kernel/engine.hpp"

#include "kernel/compiled/blocks.hpp"
#include "kernel/compiled/c_compiler.hpp"
#include "kernel/compiled/c_source.hpp"
#include "kernel/source_printer.hpp"
#include "runtime/runtime_state.hpp"
#include "system/machine.hpp"

#include <boost/container/small_vector.hpp>
#include <cstring>

namespace quern::detail {
namespace {

/// About how many instructions a group takes. A loop of unknown length counts as a long one.
double work_of_group(const kernel::ir::GangProgram& gangs) {
    constexpr double unknown_turns = 1e6;
    const auto& program = gangs.program;
    std::vector<double> repeats{static_cast<double>(program.threads()) / gangs.gang};
    double work = 0;
    const auto is_known = [&](auto id) { return program[id].opcode == QUERN_OP_CONSTANT; };
    const auto known = [&](auto id) {
        return static_cast<double>(static_cast<std::int64_t>(program[id].immediate));
    };
    for (const auto& [opcode, type, operands, immediate, name, place] : program.code) {
        work += repeats.back() * (opcode == QUERN_OP_MATH && type.is_float() ? 10 : 1);
        if (opcode == QUERN_OP_FOR && std::ranges::all_of(operands, is_known))
            repeats.push_back(
                repeats.back() *
                std::max((known(operands[1]) - known(operands[0])) / known(operands[2]), 1.0));
        else if (kernel::ir::opens_block(opcode))
            repeats.push_back(repeats.back() * (opcode == QUERN_OP_IF ? 1 : unknown_turns));
        if (opcode == QUERN_OP_END) repeats.pop_back();
    }
    return std::max(work, 1.0);
}

std::string simd_setting(const RuntimeOptions& options) {
    return options.sealed ? "" : environment("QUERN_SIMD");
}

kernel::ir::InstructionSet instruction_set_for(const RuntimeOptions& options) {
    return kernel::ir::usable_instruction_set(simd_setting(options));
}

class CompiledExecutable final : public Executable {
public:
    CompiledExecutable(const quern_host& host, SharedLibrary library,
                       const kernel::ir::GangProgram& gangs, int threads)
        : host_(host), library_(std::move(library)),
          entry_(reinterpret_cast<kernel::ir::CEntry>(library_.symbol(entry_name(gangs.program)))),
          workspace_bytes_(
              *static_cast<std::uint64_t*>(library_.symbol(kernel::ir::workspace_bytes_symbol))),
          work_(work_of_group(gangs)), threads_(threads) {
        for (std::size_t position = 0; const auto& each : gangs.program.code) {
            if (each.opcode == QUERN_OP_PARAMETER && each.type.scalar == f32)
                floats_.push_back(position);
            if (each.opcode == QUERN_OP_PARAMETER || each.opcode == QUERN_OP_BUFFER) ++position;
        }
    }

    void launch(QueueHandle /*queue*/, const GroupCounts& groups,
                std::span<const quern_argument> given) const override {
        boost::container::small_vector<quern_argument, 40> arguments(given.begin(), given.end());
        for (const auto position : floats_) {
            const auto number = static_cast<float>(std::bit_cast<double>(given[position].value));
            std::memcpy(&arguments[position].value, &number, sizeof number);
        }

        // Less than this is done sooner than another thread wakes.
        constexpr double least_share = 50'000;
        const auto total = groups[0] * groups[1] * groups[2];
        const auto count = static_cast<double>(total);
        const auto workers = static_cast<std::uint64_t>(std::clamp(
            work_ * count / least_share, 1.0, std::min(count, static_cast<double>(threads_))));

        const auto pieces = (workspace_bytes_ + sizeof(Piece) - 1) / sizeof(Piece);
        Piece small;
        const auto large = pieces * workers > 1 ? allocate(pieces * workers) : nullptr;
        auto* const workspace = large ? large.get() : &small;
        if (workers == 1) return entry_(arguments.data(), groups.data(), 0, total, workspace);

        // Each takes a share of what is left, so that they begin with long runs and end together.
        std::atomic<std::uint64_t> next{0};
        auto work = [&](std::int64_t worker) {
            for (auto first = next.load(); first < total;) {
                const auto last =
                    first + std::max<std::uint64_t>((total - first) / (4 * workers), 1);
                if (!next.compare_exchange_weak(first, last)) continue;
                entry_(arguments.data(), groups.data(), first, last, workspace + worker * pieces);
                first = next.load();
            }
        };
        host_.parallel_for(
            host_.self, static_cast<std::int64_t>(workers),
            [](void* closure, std::int64_t worker) -> std::int32_t {
                (*static_cast<decltype(work)*>(closure))(worker);
                return 0;
            },
            &work);
    }

private:
    /// Workspaces are made of these, so no two threads share a pair of cache lines.
    struct alignas(128) Piece {
        std::array<std::byte, 4096> bytes;
    };

    static std::unique_ptr<Piece[]> allocate(std::uint64_t count) {
        std::unique_ptr<Piece[]> memory(new (std::nothrow) Piece[count]);
        if (!memory)
            throw OutOfMemory(
                "cpu has no {} for a kernel's arrays: make them or its groups smaller",
                bytes_text(static_cast<double>(count * sizeof(Piece))));
        return memory;
    }

    const quern_host& host_;
    SharedLibrary library_;
    kernel::ir::CEntry entry_;
    std::uint64_t workspace_bytes_;
    double work_;
    int threads_;
    /// Which arguments are numbers of f32.
    std::vector<std::size_t> floats_;
};

class CompiledEngine final : public Engine {
public:
    explicit CompiledEngine(RuntimeState& runtime)
        : runtime_(runtime), set_(instruction_set_for(runtime.options())),
          complaint_(kernel::ir::complaint_about_simd_ceiling(simd_setting(runtime.options()))),
          compiler_(runtime.options(), set_) {}

    kernel::ir::Abilities abilities() const override {
        return {.lines = kernel::ir::LineSupport::memory,
                .subgroups = true,
                .half_conversions = set_ >= kernel::ir::InstructionSet::avx2,
                .unaligned_lines = true};
    }
    kernel::ir::Abilities abilities_for(const kernel::ir::Program& traced) const override {
        auto able = abilities();
        if (prefers_lines(traced, register_bytes(set_)))
            able.lines = kernel::ir::LineSupport::arithmetic;
        return able;
    }
    std::string_view extension() const override { return "c"; }
    std::string print(const kernel::ir::Program& lowered) const override {
        return c_source(vectorise(lowered, register_bytes(set_)), set_);
    }

    std::unique_ptr<Executable> compile(const kernel::ir::Program& lowered) override {
        if (!complaint_.empty()) runtime_.warn_once(complaint_);
        const auto gangs = vectorise(lowered, register_bytes(set_));
        return std::make_unique<CompiledExecutable>(
            runtime_.services(), compiler_.build(lowered.name, c_source(gangs, set_)), gangs,
            runtime_.options().threads);
    }

private:
    RuntimeState& runtime_;
    kernel::ir::InstructionSet set_;
    std::string complaint_;
    CCompiler compiler_;
};

} // namespace

std::unique_ptr<Engine> make_compiled_engine(DeviceState& device) {
    return std::make_unique<CompiledEngine>(device.runtime());
}

std::uint32_t cpu_vector_lanes(const RuntimeOptions& options) {
    return register_bytes(instruction_set_for(options)) / 4;
}

std::string complaint_about_c_compiler(const RuntimeOptions& options) {
    try {
        CCompiler(options, instruction_set_for(options)).build("trial", "int works;\n");
        return {};
    } catch (const Unavailable& failure) {
        return failure.what();
    }
}

} // namespace quern::detail
