#include "dispatch/planner.hpp"

#include "runtime/built_in.hpp"
#include "system/failure.hpp"
#include "system/names.hpp"

namespace quern::detail {
namespace {

/// Why the provider does not take the request, or empty. Then the contract is ready for `prepare`.
std::string refusal_of(const ProviderRecord& provider, Contract& contract, DeviceState& device) {
    if (const auto* test = self_test_of(provider, device, true); test && !test->failure.empty())
        return "set aside: " + test->failure;
    contract.lend(nullptr);
    contract.set_variant({});
    if (const auto support = provider.start()->supports(contract.request()); !support)
        return "declines: " + support.reason();
    contract.lend(device.open().table());
    return {};
}

/// Spells the candidate's variant as the provider does. Says so if it has none of that name.
std::string find_variant(const AlgorithmProvider& provider, const Contract& contract,
                         std::string& variant) {
    if (variant.empty()) return {};
    auto names = provider.variants(contract.request());
    const auto found =
        std::ranges::find_if(names, [&](const auto& name) { return same_name(name, variant); });
    const auto wanted = std::exchange(variant, found == names.end() ? "" : *found);
    if (!variant.empty() || wanted == default_variant) return {};
    names.emplace(names.begin(), default_variant);
    return message("it has no variant '{}' for this job. Its variants: {}", wanted, join(names));
}

/// Gives the choice a plan, or says why not.
std::string try_provider(const ProviderRecord& provider, std::string& variant, Contract& contract,
                         DeviceState& device, Choice& choice) {
    try {
        if (auto refusal = refusal_of(provider, contract, device); !refusal.empty()) return refusal;
        const auto& started = *provider.start();
        if (auto lack = find_variant(started, contract, variant); !lack.empty()) return lack;
        contract.set_variant(variant);
        choice.plan = started.prepare(contract.request());
        if (!choice.plan) throw InternalError("prepare returned no plan");
        return {};
    } catch (...) {
        const auto [kind, text] = current_failure();
        choice.failure_kind = kind;
        choice.failures.push_back(message("{} failed to prepare: {}", provider.name(), text));
        return "failed to prepare: " + text;
    }
}

[[noreturn]] void refuse(const Choice& choice, const Contract& contract, const DeviceState& device,
                         const std::string& pin) {
    std::vector<std::string> reasons;
    std::vector<std::string> others;
    for (const auto& candidate : choice.candidates) {
        if (pin.empty() || candidate.provider == pin)
            reasons.push_back(message("{}: {}", candidate.provider, candidate.reason));
        others.push_back(candidate.provider);
    }
    if (reasons.empty())
        reasons.push_back(
            message("{} does not serve it there. Providers there: {}", pin, join(others)));
    throw_error(choice.failure_kind, message("{} cannot run on {}. {}", contract.operation().name,
                                             device.info().id, join(reasons, "; ")));
}

std::string warning_for(const Candidate& winner, const std::string& operation) {
    if (winner.provider == via_host_name)
        return message("{} has no provider on {}, so its data goes through the host (via-host). "
                       "`quern explain {} --device {}` says why",
                       operation, winner.device, operation, winner.device);
    if (winner.provider == reference_name)
        return message(
            "{} runs on the reference, which is right but slow. `quern explain {}` says why",
            operation, operation);
    return {};
}

std::shared_ptr<const Prepared> prepare(DeviceState& device, std::string_view name,
                                        std::string_view asked_pin, const Attributes& attributes,
                                        std::span<const quern_operand> inputs,
                                        std::span<const quern_operand> outputs) {
    auto& runtime = device.runtime();
    const auto settings = runtime.settings();
    const auto& operation = runtime.operation(name);
    Contract contract(operation, device, inputs, outputs, attributes);
    const auto pin = asked_pin == no_pin ? Pin()
                     : asked_pin.empty() ? Pin(settings->pin_of(lower_case(name)))
                                         : Pin(asked_pin);

    auto choice = choose(contract, device, *settings, pin);
    if (!choice.plan) refuse(choice, contract, device, pin.provider);
    const auto& winner = choice.candidates[choice.winner];
    for (const auto& failure : choice.failures)
        runtime.warn_once(message("{} on {}: {}", operation.name, winner.device, failure));
    auto& usage = runtime.usage_of(operation.name, winner.provider, winner.device, choice.failures);
    return std::make_shared<Prepared>(
        Prepared{std::move(contract), std::move(choice.plan), &usage,
                 pin.provider.empty() ? warning_for(winner, operation.name) : "",
                 settings->cross_check && winner.provider != reference_name});
}

} // namespace

Choice choose(Contract& contract, DeviceState& device, const Settings& settings, const Pin& pin) {
    Choice choice;
    for (auto& [provider, priority, reason] :
         ranked_providers(device, settings, lower_case(contract.operation().name),
                          contract.request().dtype(), pin.provider)) {
        auto variant = provider->name() == pin.provider ? pin.variant : "";
        if (reason.empty() && choice.plan)
            reason = message("{} ranks higher", choice.candidates[choice.winner].provider);
        if (reason.empty()) reason = try_provider(*provider, variant, contract, device, choice);
        if (reason.empty()) {
            choice.winner = choice.candidates.size();
            reason = pin.provider.empty()
                         ? message("the best provider on {} that accepts", device.info().id)
                         : "pinned";
        }
        choice.candidates.push_back(
            {provider->name(), device.info().id, priority, std::move(reason), std::move(variant)});
    }
    return choice;
}

std::vector<std::string> variants_of(Contract& contract, DeviceState& device,
                                     const std::string& name) {
    Choice choice;
    for (auto& [provider, priority, reason] : ranked_providers(
             device, *device.runtime().settings(), lower_case(contract.operation().name),
             contract.request().dtype(), name)) {
        if (reason.empty()) reason = refusal_of(*provider, contract, device);
        if (reason.empty()) return provider->start()->variants(contract.request());
        choice.candidates.push_back({provider->name(), {}, priority, std::move(reason)});
    }
    refuse(choice, contract, device, name);
}

std::shared_ptr<const Prepared> plan_for(DeviceState& device, std::string_view operation,
                                         std::string_view pin, const Attributes& attributes,
                                         std::span<const quern_operand> inputs,
                                         std::span<const quern_operand> outputs) {
    const PlanKey key(operation, pin, attributes, inputs, outputs);
    if (auto cached = device.plans().find(key)) return cached;
    const auto epoch = device.plans().epoch();
    auto prepared = prepare(device, operation, pin, attributes, inputs, outputs);
    device.plans().insert(key, prepared, epoch);
    return prepared;
}

} // namespace quern::detail
