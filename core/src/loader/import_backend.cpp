#include "loader/import.hpp"

namespace quern::detail {
namespace {

class ImportedContext final : public bridge::TableContext {
public:
    ImportedContext(const quern_backend& backend, int index) : TableContext(&own_) {
        bridge::checked(backend.create_context, backend.self, index, &own_);
        if (!own_.free || !own_.destroy_queue || !own_.destroy_event || !own_.destroy)
            throw InternalError("the context's table lacks a function that frees something");
    }
    ImportedContext(const ImportedContext&) = delete;
    ImportedContext& operator=(const ImportedContext&) = delete;
    ~ImportedContext() override { own_.destroy(own_.self); }

    std::string identify_compiler() override {
        if (!own_.identify_compiler || !own_.compile_binary || !own_.load_binary) return {};
        const bridge::Text identity;
        bridge::checked(own_.identify_compiler, own_.self, identity.sink());
        return identity.str();
    }
    KernelHandle compile_binary(const std::string& source, const std::string& entry,
                                std::string& binary) override {
        const auto keep = [](void* self, const void* bytes, std::size_t size) {
            bridge::guarded(nullptr, [&] {
                static_cast<std::string*>(self)->assign(static_cast<const char*>(bytes), size);
            });
        };
        const quern_binary_sink sink{&binary, keep};
        KernelHandle kernel = nullptr;
        bridge::checked(own_.compile_binary, own_.self, source.c_str(), entry.c_str(), &kernel,
                        &sink);
        return kernel;
    }
    KernelHandle load_binary(const std::string& binary, const std::string& entry) override {
        KernelHandle kernel = nullptr;
        bridge::checked(own_.load_binary, own_.self, binary.c_str(), binary.size(), entry.c_str(),
                        &kernel);
        return kernel;
    }

private:
    quern_context own_{.struct_size = sizeof(quern_context)};
};

class ImportedBackend final : public Backend {
public:
    ImportedBackend(const quern_backend* table, Host host)
        : Backend(host), table_(bridge::widened(table)) {
        if (!table_.id || !table_.list_devices || !table_.create_context)
            throw InternalError(
                "a back end's table lacks `id`, `list_devices` or `create_context`");
    }

    std::string_view id() const override { return table_.id; }
    std::string_view name() const override { return table_.name ? table_.name : table_.id; }
    std::string_view description() const override {
        return table_.description ? table_.description : "";
    }
    BackendType type() const override { return static_cast<BackendType>(table_.type); }
    AcceleratorType accelerator_type() const override {
        return static_cast<AcceleratorType>(table_.accelerator);
    }
    int priority() const override { return table_.priority; }
    std::vector<std::string> watched() const override {
        return bridge::collect(table_.watched, table_.watched_count, bridge::text_of);
    }
    bool supports_floating_point() const override { return has(QUERN_SUPPORTS_FLOATING_POINT); }
    bool supports_complex_numbers() const override { return has(QUERN_SUPPORTS_COMPLEX); }
    bool supports_parallel_ops() const override { return has(QUERN_SUPPORTS_PARALLEL); }

    bool is_available() const override { return !list().devices.empty(); }
    std::string status_message() const override { return list().status; }
    std::vector<DeviceInfo> devices() const override { return list().devices; }
    std::unique_ptr<Context> create_context(int index) override {
        return std::make_unique<ImportedContext>(table_, index);
    }
    void shutdown() override {
        if (table_.shutdown) table_.shutdown(table_.self);
    }

private:
    struct Listed {
        std::vector<DeviceInfo> devices;
        std::string status;
    };

    bool has(std::uint32_t ability) const { return (table_.supports & ability) != 0; }

    Listed list() const {
        Gatherer<DeviceInfo> devices;
        const quern_device_sink sink{&devices, [](void* self, const quern_device_info* device) {
                                         Gatherer<DeviceInfo>::add(
                                             self, [&] { return DeviceInfo::from(device); });
                                     }};
        const bridge::Text status;
        const auto outcome = table_.list_devices(table_.self, &sink, status.sink());
        if (outcome == QUERN_UNAVAILABLE) return {{}, status.str()};
        if (outcome != QUERN_OK) throw_error(static_cast<ErrorKind>(outcome), status.str());
        return {devices.take(), status.str()};
    }

    quern_backend table_;
};

} // namespace

std::shared_ptr<Backend> import_backend(const quern_backend* table, Host host) {
    return std::make_shared<ImportedBackend>(table, host);
}

} // namespace quern::detail
