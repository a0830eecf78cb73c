#include "runtime/built_in.hpp"

#include "device/cpu_backend.hpp"
#include "dispatch/via_host.hpp"
#include "runtime/runtime_state.hpp"

namespace quern::detail {
namespace {

class ReferenceProvider final : public AlgorithmProvider {
public:
    explicit ReferenceProvider(RuntimeState& runtime) : runtime_(runtime) {}

    std::string_view name() const override { return reference_name; }
    int priority() const override { return priority::reference; }
    std::vector<Offer> operations() const override { return runtime_.all_offers(); }
    std::unique_ptr<Plan> prepare(const Request& request) const override {
        return runtime_.operation(request.operation()).reference(request);
    }

private:
    RuntimeState& runtime_;
};

} // namespace

EmbeddedPlugin built_in_plugin(RuntimeState& runtime) {
    return {std::string(built_in_name), [&runtime](Plugin& plugin) {
                plugin.backends = {make_cpu_backend(plugin.host)};
                plugin.operations = domain_operations();
                plugin.add<ReferenceProvider>(runtime);
                plugin.providers.push_back(make_via_host(runtime));
            }};
}

} // namespace quern::detail
