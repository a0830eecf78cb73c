#include "probe/examination.hpp"

#include "probe/dependencies.hpp"
#include "runtime/ranking.hpp"
#include "system/failure.hpp"

#include <quern/run_case.hpp>
#include <quern/runtime.hpp>

#include <numeric>

namespace quern::detail {
namespace {

std::string known_answer_source(std::string_view dialect) {
    const std::string body = "    if (i < n) x[i] = 3 * x[i] + (float)i;\n}\n";
    if (dialect == "cuda")
        return "extern \"C\" __global__ void known_answer(float* x, unsigned long n) {\n"
               "    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;\n" +
               body;
    if (dialect == "opencl")
        return "__kernel void known_answer(__global float* x, unsigned long n) {\n"
               "    unsigned i = get_global_id(0);\n" +
               body;
    if (dialect == "c")
        return R"(typedef unsigned long ulong;
typedef struct { float* memory; const ulong* value; ulong size; } Binding;
typedef struct { ulong groups[3]; unsigned group_size[3]; } Grid;
const ulong workspace_bytes = 64;
void known_answer(const Binding* bindings, const Grid* grid, ulong first, ulong last,
                  volatile ulong* workspace) {
    float* x = bindings[0].memory;
    const ulong n = *bindings[1].value, size = grid->group_size[0];
    if ((ulong)workspace % 64 != 0) return;
    for (*workspace = first * size; *workspace < last * size; ++*workspace) {
        const ulong i = *workspace;
    )" + body + "}\n";
    return {};
}

void test_device(const Device& device) {
    constexpr std::uint64_t count = 1000;
    std::vector<float> expected(count);
    std::iota(expected.begin(), expected.end(), 7.0F);
    constexpr auto bytes = count * sizeof(float);
    auto lent = device.lend();
    auto& [context, queue] = lent;
    const Scratch first(lent, bytes);
    const Scratch second(lent, bytes);
    const auto require_expected = [&](std::string_view what) {
        std::vector<float> actual(count);
        lent.context.download(lent.queue, actual.data(), second.memory(), 0, bytes);
        const auto [got, wanted] = std::ranges::mismatch(actual, expected);
        if (got != actual.end()) throw CheckFailed("{} gave {} instead of {}", what, *got, *wanted);
    };
    context.upload(queue, first.memory(), 0, expected.data(), bytes);
    context.copy(queue, second.memory(), 0, first.memory(), 0, bytes);
    require_expected("a copy");

    const auto source = known_answer_source(context.dialect());
    if (source.empty()) return;
    const auto group = std::clamp<std::uint32_t>(device.info().limits.max_group_size, 1, 64);
    context.launch(queue, context.compile(source, "known_answer"),
                   linear_grid((count + group - 1) / group, group),
                   std::array{bind_memory(second.memory()), bind_value(count)});
    for (std::size_t i = 0; i < count; ++i) expected[i] = 3 * expected[i] + static_cast<float>(i);
    require_expected("a known-answer kernel");
}

/// Runs the first case that it accepts of each operation, or of `only`. Returns why it accepted
/// none, or empty.
std::string test_provider(const Device& device, const ProviderRecord& provider,
                          const std::string& only, std::vector<std::string>& untested) {
    // Where kernels are slow to build, a first call must not wait for those of every operation.
    // Another helper is soon started on the CPU, but would have to open any other device again.
    const auto deadline =
        std::chrono::steady_clock::now() + std::chrono::milliseconds(device.is_host() ? 250 : 2000);
    const auto runtime = device.runtime();
    std::string refusal;
    bool has_run = false;
    for (const auto& name : runtime.operations()) {
        const auto* offer = provider.offer(name);
        if (!offer || (!only.empty() && name != only)) continue;
        if (has_run && std::chrono::steady_clock::now() > deadline) {
            untested.push_back(name);
            continue;
        }
        const auto dtype = std::ranges::find_if(
            offer->dtypes, [&](DType each) { return device.info().supports(each); });
        if (dtype == offer->dtypes.end()) continue;
        for (const auto& each : runtime.operation(name).cases(*dtype)) {
            try {
                run_case(device, name, provider.name(), each, 1);
                has_run = true;
                break;
            } catch (const Unavailable& declined) {
                if (refusal.empty()) refusal = declined.what();
            }
        }
    }
    return has_run ? "" : refusal;
}

void answer_question(const Question& question, RuntimeOptions options, Answer& answer) {
    options.plugin_paths = {question.files.begin(), question.files.end()};
    options.use_default_paths = options.use_environment = options.use_tuning = options.probe =
        false;
    const auto state = RuntimeState::make(std::move(options), true);
    if (state->plugins().size() < 2) throw Unavailable("it is not a file that can be read");
    const auto& plugin = state->plugins()[1];
    answer.manifest = plugin.manifest();
    if (const auto* asked = state->find_backend(question.place.substr(0, question.place.find(':'))))
        stamp_watched(asked->manifest().watched, answer);
    if (!plugin.rejection().empty()) {
        // A missing library may be installed at any moment, anywhere.
        answer.is_lasting = !plugin.rejection().starts_with("cannot be loaded");
        answer.failure = plugin.rejection();
    } else if (question.topic == Topic::backend) {
        auto* backend = state->find_backend(question.place);
        if (!backend) throw InternalError("it no longer brings the back end {}", question.place);
        const auto& listing = backend->listing();
        (listing.is_faulty ? answer.failure : answer.status) = listing.status;
        for (const auto& device : listing.devices) answer.devices.push_back(device.info());
    } else if (question.topic == Topic::device) {
        test_device(named_device(*state, question.place).handle());
    } else if (question.topic == Topic::provider) {
        const auto device = named_device(*state, question.place).handle();
        for (const auto& provider : state->providers())
            if (provider.plugin == &plugin && provider.name() == question.provider &&
                provider.serves(device.backend()))
                answer.status +=
                    test_provider(device, provider, question.operation, answer.untested);
    }
}

} // namespace

std::string examine(std::span<const std::string> arguments) {
    const auto question = Question::from_arguments(
        arguments.subspan(std::min(helper_option_count, arguments.size())));
    const auto loaded_at_start = loaded_libraries();
    Answer answer;
    try {
        answer_question(question, helper_options(arguments), answer);
    } catch (...) {
        const bool is_test = question.topic == Topic::device || question.topic == Topic::provider;
        answer.failure = (is_test ? "failed its self-test: " : "") + current_failure().text;
    }
    stamp_libraries(question, loaded_at_start, answer);
    return encode(answer);
}

} // namespace quern::detail
