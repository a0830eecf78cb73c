#include "profile/profiler.hpp"
#include "runtime/ranking.hpp"
#include "system/names.hpp"

#include <quern/runtime.hpp>

namespace quern {

using detail::lower_case;
using detail::Settings;

std::string_view version() { return QUERN_VERSION; }

Runtime::Runtime(RuntimeOptions options) : state_(detail::RuntimeState::make(std::move(options))) {}

std::vector<Device> Runtime::devices() const {
    std::vector<Device> handles;
    for (auto* device : usable_devices(*state_)) handles.push_back(device->handle());
    return handles;
}

Device Runtime::device(std::string_view id, const Requirements& requirements) const {
    return (lower_case(id) == "auto" ? best_device(*state_, requirements)
                                     : named_device(*state_, id))
        .handle();
}

Device Runtime::host() const { return state_->host().handle(); }

std::vector<std::shared_ptr<Backend>> Runtime::backends() const {
    std::vector<std::shared_ptr<Backend>> all;
    for (const auto& record : state_->backends()) all.emplace_back(state_, &record.proxy());
    std::ranges::stable_sort(all, std::greater(), &Backend::priority);
    return all;
}

std::shared_ptr<Backend> Runtime::backend(std::string_view id) const {
    if (const auto* record = state_->find_backend(id)) return {state_, &record->proxy()};
    std::vector<std::string_view> ids;
    for (const auto& each : backends()) ids.push_back(each->id());
    throw Unavailable("there is no back end '{}'. Back ends: {}", id, join(ids));
}

std::shared_ptr<GPUBackend> Runtime::gpu_backend(std::string_view id) const {
    if (auto gpu = std::dynamic_pointer_cast<GPUBackend>(backend(id))) return gpu;
    throw InvalidArgument("{} is not a GPU back end", id);
}

std::vector<std::string> Runtime::operations() const {
    std::vector<std::string> names;
    for (const auto& offer : state_->all_offers()) names.push_back(offer.operation);
    return names;
}

const Operation& Runtime::operation(std::string_view name) const { return state_->operation(name); }

std::vector<Usage> Runtime::usage() const { return state_->usage(); }

Profile Runtime::profile() const {
    if (auto* profiler = state_->profiler()) return profiler->snapshot();
    throw InvalidArgument("nothing was recorded: set RuntimeOptions::profile or QUERN_PROFILE");
}

std::string Runtime::self_test(const Device& device, std::string_view provider) const {
    for (const auto& record : state_->providers())
        if (record.name() == lower_case(provider) && record.serves(device.backend()))
            if (const auto* answer = self_test_of(record, device.state(), detail::MayRun::all);
                answer && !answer->failure.empty())
                return answer->failure;
    return {};
}

void Runtime::disable(std::string_view name) const {
    state_->warn_if_unknown(lower_case(name));
    state_->change_settings([&](Settings& next) { next.disabled.insert(lower_case(name)); });
}

void Runtime::enable(std::string_view name) const {
    state_->warn_if_unknown(lower_case(name));
    state_->change_settings([&](Settings& next) { next.disabled.erase(lower_case(name)); });
}

void Runtime::set_priority(std::string_view name, int priority) const {
    state_->warn_if_unknown(lower_case(name));
    state_->change_settings([&](Settings& next) { next.priorities[lower_case(name)] = priority; });
}

void Runtime::pin(std::string_view operation, std::string_view provider) const {
    state_->definer_of(operation);
    std::set<std::string> names;
    for (const auto& record : state_->providers())
        if (record.offer(lower_case(operation))) names.insert(record.name());
    if (!provider.empty() && !names.contains(detail::Pin(provider).provider))
        throw Unavailable("{} has no provider '{}'. Its providers: {}", operation, provider,
                          join(names));
    state_->change_settings(
        [&](Settings& next) { next.pins[lower_case(operation)] = lower_case(provider); });
}

std::string Runtime::pinned(std::string_view operation) const {
    return state_->settings()->pin_of(lower_case(operation));
}

bool Runtime::is_cross_checking() const { return state_->settings()->cross_check; }

void Runtime::set_strict(bool strict) const {
    state_->change_settings([&](Settings& next) { next.strict = strict; });
}

void Runtime::set_cross_check(bool cross_check) const {
    state_->change_settings([&](Settings& next) { next.cross_check = cross_check; });
}

void Runtime::set_log(LogCallback log) const {
    state_->change_settings([&](Settings& next) { next.log = std::move(log); });
}

int Runtime::threads() const { return state_->options().threads; }

Host Runtime::services() const { return Host(&state_->services()); }

} // namespace quern
