#include "tuning/tuning_store.hpp"

#include "runtime/runtime_state.hpp"
#include "system/names.hpp"

#include <nlohmann/json.hpp>

namespace quern::detail {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tuned, provider, stamp, variant, seconds, failure)

namespace {

constexpr int tuning_record_version = 1;

std::uint64_t next_epoch() {
    static std::atomic<std::uint64_t> count{0};
    return ++count;
}

std::string tuning_key_start(const DeviceState& device, std::string_view name) {
    return message("{} {}\n{}", device.backend().manifest().id, device.info().name,
                   lower_case(name));
}

/// Equal devices share their records. On `cpu`, the compute units are the threads.
std::string tuning_key(const DeviceState& device, std::string_view name,
                       std::string_view shape_class) {
    const auto& info = device.info();
    const auto mode = device.is_host() ? device.runtime().options().kernel_mode : KernelMode{};
    return message("{}\n{}\nquern {}, {} {}, {} units, mode {}", tuning_key_start(device, name),
                   shape_class, QUERN_VERSION, info.architecture, info.driver, info.compute_units,
                   static_cast<int>(mode));
}

std::vector<Tuned> decode_tuned(const std::string& text) {
    try {
        const auto record = nlohmann::json::parse(text);
        if (record.at("version") != tuning_record_version) return {};
        return record.at("providers");
    } catch (const nlohmann::json::exception&) {
        return {};
    }
}

} // namespace

TuningStore::TuningStore(const RuntimeOptions& options)
    : cache_(options.cache_directory, "tuning", 16U << 20U), is_used_(options.use_tuning),
      epoch_(next_epoch()) {}

std::vector<Tuned> TuningStore::find(const DeviceState& device, std::string_view name,
                                     std::string_view shape_class) {
    if (!is_used_) return {};
    const auto key = tuning_key(device, name, shape_class);
    std::unique_lock lock(mutex_);
    auto text = unsaved_.contains(key) ? std::optional(unsaved_.at(key)) : std::nullopt;
    lock.unlock();
    if (!text) text = cache_.read(key);
    return text ? decode_tuned(*text) : std::vector<Tuned>();
}

bool TuningStore::keep(const DeviceState& device, std::string_view name,
                       std::string_view shape_class, const std::vector<Tuned>& record) {
    const auto key = tuning_key(device, name, shape_class);
    const auto text =
        nlohmann::json{{"version", tuning_record_version}, {"providers", record}}.dump(
            -1, ' ', false, nlohmann::json::error_handler_t::replace);
    const bool is_saved = cache_.write(key, text);
    const std::lock_guard lock(mutex_);
    unsaved_.erase(key);
    if (!is_saved) unsaved_.emplace(key, text);
    epoch_ = next_epoch();
    return is_saved;
}

std::size_t TuningStore::forget(const DeviceState& device, std::string_view prefix) {
    const auto start = tuning_key_start(device, prefix);
    const auto saved = cache_.erase(start);
    const std::lock_guard lock(mutex_);
    for (const auto& key : saved) unsaved_.erase(key);
    epoch_ = next_epoch();
    return saved.size() +
           std::erase_if(unsaved_, [&](const auto& each) { return each.first.starts_with(start); });
}

} // namespace quern::detail
