#include "session.hpp"

#include <quern/kernel.hpp>

namespace quern::command {
namespace {

/// Compiles a small kernel on `cpu`, and notes it if the interpreter has to step in.
void examine_compiler(RuntimeOptions options, std::vector<Finding>& findings) {
    options.use_default_paths = false;
    options.log = [&](LogLevel /*level*/, std::string_view text) {
        if (text.starts_with("kernels on cpu are interpreted"))
            findings.push_back({Severity::note, "the C compiler", std::string(text),
                                "install gcc or clang, or name a compiler in QUERN_CC"});
    };
    const kernel::Kernel trial{"trial", [](const kernel::Out<float>& y) { y[0] = 1; }};
    trial.compile(Runtime(options).host().lend().context);
}

Result examine(Session& session) {
    session.runtime_options().refresh = true;
    const auto& runtime = session.runtime();
    std::vector<std::string> devices;
    for (const auto& device : runtime.devices()) devices.push_back(device.id());

    auto findings = Json::array();
    auto text = message("quern {}, {} threads. Devices: {}\n\n", version(), runtime.threads(),
                        devices.empty() ? "none" : join(devices));
    int problems = 0;
    auto found = runtime.diagnose();
    if (std::ranges::count(devices, "cpu") > 0) examine_compiler(session.runtime_options(), found);
    for (const auto& finding : found) {
        const bool is_problem = finding.severity == Severity::problem;
        const char* severity = is_problem ? "problem" : "note";
        problems += is_problem ? 1 : 0;
        findings.push_back({{"severity", severity},
                            {"subject", finding.subject},
                            {"cause", finding.cause},
                            {"advice", finding.advice}});
        text += message("{}: {}: {}\n", severity, finding.subject, finding.cause);
        if (!finding.advice.empty()) text += message("  {}\n", finding.advice);
    }
    Result result{{{"version", version()},
                   {"devices", devices},
                   {"problems", problems},
                   {"findings", findings}},
                  problems == 0 ? text + "No problems found.\n" : text};
    if (problems > 0) result.failure = CheckFailed("this installation has {} problem(s)", problems);
    return result;
}

} // namespace

Subcommand doctor_subcommand() {
    return {.name = "doctor",
            .summary = "Say what is wrong with this installation, and how to mend it",
            .description =
                "Probes every plugin and device afresh, and runs their self-tests. The\n"
                "exit status is 1 for a problem; a driver that is absent is only a note.",
            .examples = {"--json"},
            .run = examine};
}

} // namespace quern::command
