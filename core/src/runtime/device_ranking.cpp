#include "runtime/built_in.hpp"
#include "runtime/ranking.hpp"
#include "system/names.hpp"

namespace quern::detail {
namespace {

constexpr int software_priority = 10;

void sort_best_first(std::vector<DeviceState*>& devices, const Settings& settings) {
    std::ranges::stable_sort(devices, std::greater(), [&](const DeviceState* device) {
        return std::tuple(device_priority(*device, settings), !device->info().unified_memory,
                          device->info().memory_bytes);
    });
}

std::string available_text(RuntimeState& runtime) {
    std::vector<std::string> ids;
    for (const auto* device : usable_devices(runtime)) ids.push_back(device->info().id);
    return "Available: " + (ids.empty() ? "none" : join(ids));
}

/// Whether a provider that computes on the device itself may take the job.
bool can_serve(const DeviceState& device, const Settings& settings, const Requirements& needs) {
    if (!device.info().supports(needs.dtype)) return false;
    if (needs.operation.empty()) return true;
    const auto operation = lower_case(needs.operation);
    const auto pin = Pin(settings.pin_of(operation)).provider;
    return std::ranges::any_of(ranked_providers(device, settings, operation, needs.dtype, pin),
                               [&](const RankedProvider& ranked) {
                                   return ranked.objection.empty() &&
                                          (ranked.provider->name() != via_host_name ||
                                           !pin.empty());
                               });
}

bool user_ranks_devices(RuntimeState& runtime, const Settings& settings) {
    return std::ranges::any_of(settings.priorities, [&](const auto& entry) {
        return runtime.find_backend(entry.first.substr(0, entry.first.find(':'))) != nullptr;
    });
}

} // namespace

int device_priority(const DeviceState& device, const Settings& settings) {
    const auto& backend = device.backend().manifest();
    const int own = device.info().kind == DeviceKind::software
                        ? std::min(software_priority, backend.priority)
                        : backend.priority;
    return settings.priority_of(device.info().id, settings.priority_of(backend.id, own));
}

std::vector<DeviceState*> ranked_devices(RuntimeState& runtime) {
    const auto settings = runtime.settings();
    std::vector<Question> questions;
    for (auto& backend : runtime.backends())
        if (!backend.is_disabled(*settings) && runtime.is_probed(backend.plugin()))
            questions.push_back(backend.question(Topic::backend, backend.manifest().id));
    runtime.prober().ask_together(questions);

    std::vector<DeviceState*> devices;
    for (auto& backend : runtime.backends())
        if (!backend.is_disabled(*settings))
            for (auto& device : backend.listing().devices) devices.push_back(&device);
    sort_best_first(devices, *settings);
    return devices;
}

std::string objection_to(DeviceState& device) {
    auto& runtime = device.runtime();
    const auto& id = device.info().id;
    const auto settings = runtime.settings();
    if (device.backend().is_disabled(*settings) || settings->disabled.contains(id))
        return "it is disabled";
    if (!runtime.is_probed(device.backend().plugin())) return {};
    const auto& failure =
        runtime.prober().ask(device.backend().question(Topic::device, id)).failure;
    if (!failure.empty()) runtime.warn_once(message("device {} is set aside: {}", id, failure));
    return failure;
}

std::vector<DeviceState*> usable_devices(RuntimeState& runtime) {
    auto devices = ranked_devices(runtime);
    std::vector<Question> questions;
    for (const auto* device : devices)
        if (runtime.is_probed(device->backend().plugin()) &&
            !runtime.settings()->disabled.contains(device->info().id))
            questions.push_back(device->backend().question(Topic::device, device->info().id));
    runtime.prober().ask_together(questions);
    std::erase_if(devices, [](DeviceState* device) { return !objection_to(*device).empty(); });
    return devices;
}

DeviceState& named_device(RuntimeState& runtime, std::string_view id) {
    const auto name = same_name(id, "cpu:0") ? "cpu" : lower_case(id);
    const auto refusal = [&](const std::string& why) {
        return Unavailable("{} is unavailable: {}{} {}", id, why, why.ends_with('.') ? "" : ".",
                           available_text(runtime));
    };
    const auto family = name.substr(0, name.find(':'));
    auto* backend = runtime.find_backend(family);
    if (!backend) {
        for (const auto& plugin : runtime.plugins())
            if (plugin.manifest().name == family && !plugin.rejection().empty())
                throw refusal(message("{} is set aside: {}", plugin.file(), plugin.rejection()));
        throw refusal(message("no plugin brings a back end named '{}'", family));
    }
    const auto settings = runtime.settings();
    if (backend->is_disabled(*settings)) throw refusal("it is disabled");
    auto& listing = backend->listing();
    if (listing.devices.empty()) throw refusal(listing.status);

    std::vector<DeviceState*> matches;
    for (auto& device : listing.devices)
        if (name == family || name == device.info().id) matches.push_back(&device);
    if (matches.empty()) throw refusal(message("{} has no such device", family));
    sort_best_first(matches, *settings);
    for (auto* device : matches)
        if (objection_to(*device).empty()) return *device;
    throw refusal(objection_to(*matches.front()));
}

DeviceState& best_device(RuntimeState& runtime, const Requirements& requirements) {
    const auto settings = runtime.settings();
    const auto fits = [&](DeviceState& device) {
        return can_serve(device, *settings, requirements) && objection_to(device).empty();
    };
    if (requirements.flops < small_job_flops && !user_ranks_devices(runtime, *settings) &&
        fits(runtime.host()))
        return runtime.host();
    for (auto* device : ranked_devices(runtime))
        if (fits(*device)) return *device;

    auto wanted = to_string(requirements.dtype);
    if (!requirements.operation.empty()) {
        const auto pin = settings->pin_of(lower_case(requirements.operation));
        wanted =
            message("{} in {}{}", requirements.operation, wanted, pin.empty() ? "" : " by " + pin);
    }
    throw Unavailable("no device can compute {}. {}", wanted, available_text(runtime));
}

DeviceState& device_lending(RuntimeState& runtime, const quern_context* context) {
    for (const auto& backend : runtime.backends())
        if (auto* listing = backend.listed())
            for (auto& device : listing->devices)
                if (device.opened() && device.opened()->table() == context) return device;
    throw InvalidArgument("the context was not lent by this runtime");
}

} // namespace quern::detail
