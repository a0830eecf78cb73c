#include "session.hpp"

namespace quern::command {
namespace {

Result examine(Session& session) {
    session.runtime_options().refresh = true;
    const auto& runtime = session.runtime();
    std::vector<std::string> devices;
    for (const auto& device : runtime.devices()) devices.push_back(device.id());

    auto findings = Json::array();
    auto text = message("quern {}, {} threads. Devices: {}\n\n", version(), runtime.threads(),
                        devices.empty() ? "none" : join(devices));
    int problems = 0;
    for (const auto& finding : runtime.diagnose()) {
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
