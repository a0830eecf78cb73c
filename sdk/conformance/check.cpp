#include <quern/conformance.hpp>
#include <quern/run_case.hpp>
#include <quern/tuning.hpp>

#include <map>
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
           (selection.provider.empty() ||
            provider.name == selection.provider.substr(0, selection.provider.find(':')));
}

/// If it cannot list them, the case's own trial says why.
std::vector<std::string> variants_for(const Trial& trial) {
    const auto& [name, inputs, attributes, steps] = trial.conformance_case;
    try {
        return trial.device.runtime().variants(
            {trial.label.operation, trial.device, inputs, attributes}, trial.label.provider);
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::cancelled) throw;
        return {};
    }
}

/// `plain` holds one provider's cases of one data type.
void add_variants(const std::vector<Trial>& plain, Variants wanted, std::vector<Trial>& trials) {
    std::map<std::string, int> uses;
    std::map<std::string, const Trial*> first_chances;
    const auto add = [&](const Trial& trial, const std::string& variant) {
        trials.emplace_back(trial).label.variant = variant;
        ++uses[variant];
    };
    for (const auto& trial : plain) {
        const auto names = variants_for(trial);
        for (const auto& name : names) {
            first_chances.try_emplace(name, &trial);
            if (wanted == Variants::all) add(trial, name);
        }
        if (wanted == Variants::in_turns && !names.empty())
            add(trial, std::ranges::min(names, {}, [&](const auto& name) { return uses[name]; }));
    }
    for (const auto& [name, trial] : first_chances)
        if (uses[name] == 0) add(*trial, name);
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
        if (const auto colon = selection.provider.find(':'); colon != std::string::npos)
            label.variant = selection.provider.substr(colon + 1);
        for (const auto dtype : provider.dtypes) {
            if (!selection.dtypes.empty() && std::ranges::count(selection.dtypes, dtype) == 0)
                continue;
            std::vector<Trial> plain;
            for (auto& each : runtime.operation(provider.operation).cases(dtype)) {
                label.dtype = dtype;
                label.name = each.name;
                plain.push_back({*device, label, std::move(each)});
            }
            trials.insert(trials.end(), plain.begin(), plain.end());
            if (selection.variants != Variants::none && label.variant.empty())
                add_variants(plain, selection.variants, trials);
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
            run_case(device, label.operation, Timing{label.provider, label.variant}.name(),
                     conformance_case, selection.seed, control);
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
