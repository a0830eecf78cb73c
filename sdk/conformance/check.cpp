#include <quern/conformance.hpp>
#include <quern/run_case.hpp>

#include <set>

namespace quern::conformance {
namespace {

struct Trial {
    Device device;
    Outcome label;
    Case conformance_case;
};

bool is_selected(const ProviderReport& provider, const Selection& selection) {
    // The reference cannot disagree with itself. Independent results hold it, in the tests.
    return provider.name != "reference" &&
           provider.operation.starts_with(selection.operation_prefix) &&
           (selection.plugin.empty() || provider.plugin == selection.plugin) &&
           (selection.provider.empty() || provider.name == selection.provider);
}

std::vector<Trial> list_trials(const Runtime& runtime, const Selection& selection,
                               Summary& summary) {
    const auto devices = selection.devices.empty() ? runtime.devices() : selection.devices;
    std::vector<Trial> trials;
    std::set<std::pair<std::string, std::string>> faulty;
    for (const auto& provider : runtime.providers()) {
        const auto device = std::ranges::find(devices, provider.device, &Device::id);
        if (device == devices.end() || !is_selected(provider, selection)) continue;
        Outcome label{provider.operation, provider.name,
                      provider.device,    {},
                      "self-test",        runtime.self_test(*device, provider.name)};
        if (!label.message.empty()) {
            if (faulty.emplace(provider.name, provider.device).second)
                summary.failures.push_back(label);
            continue;
        }
        for (const auto dtype : provider.dtypes) {
            if (!selection.dtypes.empty() && std::ranges::count(selection.dtypes, dtype) == 0)
                continue;
            for (auto& each : runtime.operation(provider.operation).cases(dtype)) {
                label.dtype = dtype;
                label.name = each.name;
                trials.push_back({*device, label, std::move(each)});
            }
        }
    }
    return trials;
}

} // namespace

Summary check(const Runtime& runtime, const Selection& selection, const Control& control) {
    Summary summary;
    auto trials = list_trials(runtime, selection, summary);
    for (double done = 0; auto& [device, label, conformance_case] : trials) {
        control.report(done++ / static_cast<double>(trials.size()));
        try {
            run_case(device, label.operation, label.provider, conformance_case, selection.seed,
                     control);
            ++summary.passed;
        } catch (const Error& error) {
            if (error.kind() == ErrorKind::cancelled) throw;
            label.message = error.what();
            (error.kind() == ErrorKind::unavailable ? summary.skipped : summary.failures)
                .push_back(label);
        }
    }
    return summary;
}

} // namespace quern::conformance
