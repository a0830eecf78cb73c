#include "session.hpp"

#include <quern/conformance.hpp>
#include <quern/tuning.hpp>

namespace quern::command {
namespace {

/// Starts the runtime with the file first in its search, and returns what it made of the file.
PluginReport load_for_check(Session& session, const std::filesystem::path& file) {
    std::error_code error;
    if (!std::filesystem::is_regular_file(file, error))
        throw FileError("cannot check {}: {}", file, error ? error.message() : "it is not a file");
    auto& paths = session.runtime_options().plugin_paths;
    paths.insert(paths.begin(), std::filesystem::absolute(file));
    for (const auto& plugin : session.runtime().plugins())
        if (std::filesystem::equivalent(plugin.path, file, error)) return plugin;
    return {file.stem(), file, "", PluginState::rejected, "it was not taken for a plugin"};
}

Json outcomes_json(const std::vector<conformance::Outcome>& outcomes) {
    auto list = Json::array();
    for (const auto& outcome : outcomes)
        list.push_back({{"op", outcome.operation},
                        {"provider", outcome.provider},
                        {"variant", outcome.variant},
                        {"device", outcome.device},
                        {"dtype", to_string(outcome.dtype)},
                        {"case", outcome.name},
                        {"message", outcome.message}});
    return list;
}

Result summary_result(const conformance::Summary& summary) {
    const auto failed = summary.failures.size();
    Result result{{{"passed", summary.passed},
                   {"failed", failed},
                   {"skipped", summary.skipped.size()},
                   {"failures", outcomes_json(summary.failures)},
                   {"skips", outcomes_json(summary.skipped)}}};
    std::map<std::string, int> reasons;
    for (const auto& skip : summary.skipped)
        ++reasons[message("{} by {} on {}: {}", skip.operation, skip.provider, skip.device,
                          skip.message)];
    for (const auto& [reason, count] : reasons)
        result.text += message("skipped {} of {}\n", count, reason);
    for (const auto& failure : summary.failures) {
        const auto where = failure.operation.empty()
                               ? failure.provider
                               : message("{} by {} on {} in {}", failure.operation,
                                         Timing{failure.provider, failure.variant}.name(),
                                         failure.device, failure.dtype);
        result.text += message("FAILED {}, {}: {}\n", where, failure.name, failure.message);
    }
    result.text += message("{} passed, {} failed, {} skipped\n", summary.passed, failed,
                           summary.skipped.size());
    if (failed > 0) result.failure = CheckFailed("{} conformance case(s) failed", failed);
    return result;
}

Result check_conformance(Session& session) {
    const auto& arguments = session.arguments();
    conformance::Selection selection{
        .operation_prefix = lower_case(arguments.text("op").value_or("")),
        .provider = lower_case(session.pinned_provider()),
        .seed = static_cast<std::uint64_t>(arguments.integer("seed", 0).value_or(1))};
    selection.variants = arguments.has("all-variants") ? conformance::Variants::all
                                                       : conformance::Variants::in_turns;
    if (const auto precision = session.precision())
        selection.dtypes = {*precision, *precision == f32 ? c64 : c128};
    if (!arguments.operands().empty()) {
        const auto plugin = load_for_check(session, arguments.first_operand());
        if (plugin.state == PluginState::rejected)
            return summary_result({.failures = {{.provider = plugin.path.filename(),
                                                 .name = "loading",
                                                 .message = plugin.status}}});
        if (plugin.state != PluginState::ready)
            throw Unavailable("{} is {}: {}", plugin.path, plugin.state, plugin.status);
        selection.plugin = plugin.name;
    }
    const auto& runtime = session.runtime();
    const auto operations = runtime.operations();
    const auto& prefix = selection.operation_prefix;
    if (std::ranges::none_of(operations,
                             [&](const std::string& name) { return name.starts_with(prefix); }))
        throw InvalidArgument("no operation begins with '{}'. Operations: {}", prefix,
                              join(operations));
    selection.devices = session.selected_devices();

    const auto summary = conformance::check(runtime, selection, session.control("checking"));
    if (summary.passed == 0 && summary.failures.empty() && summary.skipped.empty()) {
        if (!selection.provider.empty() && selection.provider != "reference")
            throw Unavailable("no provider {} fits the selection. `quern providers` lists them",
                              selection.provider);
        session.console().warning("nothing was checked: no provider but the reference fits");
    }
    return summary_result(summary);
}

} // namespace

Subcommand check_subcommand() {
    return {.name = "check",
            .summary = "Hold the providers' results against the reference",
            .synopsis = "[PLUGIN-FILE]",
            .most_operands = 1,
            .description =
                "Runs every conformance case on every provider and device. With PLUGIN-FILE, only\n"
                "that plugin's providers are checked. --device, --provider and --precision narrow\n"
                "it too. A case that a provider declines is skipped. A provider's variants take\n"
                "turns at the cases.",
            .flags = {{"op", "PREFIX", "Only the operations whose names begin so"},
                      {"all-variants", "", "Run each variant on each case"},
                      {"seed", "N", "For the cases' random numbers (default 1)"}},
            .examples = {"--device cuda --op dense", "./my-plugin.so"},
            .run = check_conformance};
}

} // namespace quern::command
