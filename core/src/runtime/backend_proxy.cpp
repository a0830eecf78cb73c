// Back ends as host programs see them. They answer from the probe's findings, so that asking about
// one does not load its driver.
#include "runtime/ranking.hpp"

namespace quern::detail {
namespace {

class HeldContext final : public LentContext {
public:
    explicit HeldContext(Device device)
        : LentContext(device.lend().context), device_(std::move(device)) {}

private:
    Device device_;
};

template <class Base> class BackendProxy final : public Base {
public:
    BackendProxy(RuntimeState& runtime, BackendRecord& record)
        : Base(Host(&runtime.services())), runtime_(runtime), record_(record) {}

    std::string_view id() const override { return record_.manifest().id; }
    std::string_view name() const override { return record_.manifest().name; }
    std::string_view description() const override { return record_.manifest().description; }
    BackendType type() const override { return record_.manifest().type; }
    AcceleratorType accelerator_type() const override { return record_.manifest().accelerator; }
    int priority() const override {
        return runtime_.settings()->priority_of(record_.manifest().id, record_.manifest().priority);
    }
    std::vector<std::string> watched() const override { return record_.manifest().watched; }
    bool supports_floating_point() const override { return record_.manifest().floating_point; }
    bool supports_complex_numbers() const override { return record_.manifest().complex_numbers; }
    bool supports_parallel_ops() const override { return record_.manifest().parallel_ops; }

    bool is_explicitly_disabled() const override {
        return record_.is_disabled(*runtime_.settings());
    }
    bool is_available() const override {
        return !is_explicitly_disabled() &&
               std::ranges::any_of(record_.listing().devices,
                                   [](auto& device) { return objection_to(device).empty(); });
    }
    std::string status_message() const override {
        if (is_explicitly_disabled()) return "disabled by the user";
        auto status = record_.listing().status;
        if (const auto& remark = record_.listing().remark; !remark.empty()) status += "; " + remark;
        for (auto& device : record_.listing().devices)
            if (const auto objection = objection_to(device); !objection.empty())
                status += message("; {} is set aside: {}", device.info().id, objection);
        return status;
    }

    std::vector<DeviceInfo> devices() const override {
        std::vector<DeviceInfo> listed;
        if (!is_explicitly_disabled())
            for (const auto& device : record_.listing().devices) listed.push_back(device.info());
        return listed;
    }
    std::vector<std::shared_ptr<AlgorithmProvider>> algorithm_providers() const override {
        std::vector<std::shared_ptr<AlgorithmProvider>> serving;
        for (const auto& provider : runtime_.providers())
            if (provider.serves(record_.manifest().id) &&
                !provider.is_disabled(*runtime_.settings()))
                serving.emplace_back(runtime_.shared_from_this(), provider.start().get());
        return serving;
    }

    std::unique_ptr<Context> create_context(int index) override {
        return std::make_unique<HeldContext>(
            named_device(runtime_, message("{}:{}", id(), index)).handle());
    }
    void shutdown() override {
        if (auto* listing = record_.listed())
            for (auto& device : listing->devices) {
                device.handle().synchronize();
                device.handle().trim_pool();
            }
        runtime_.change_settings([&](Settings& next) { next.disabled.emplace(id()); });
    }

private:
    RuntimeState& runtime_;
    BackendRecord& record_;
};

} // namespace

std::unique_ptr<Backend> make_backend_proxy(RuntimeState& runtime, BackendRecord& backend) {
    if (backend.manifest().type == BackendType::gpu)
        return std::make_unique<BackendProxy<GPUBackend>>(runtime, backend);
    return std::make_unique<BackendProxy<Backend>>(runtime, backend);
}

} // namespace quern::detail
