#include "portable/nbody/direct_sum_plan.hpp"

#include <quern/sdk.hpp>

namespace quern::portable {
namespace {

class NbodyProvider final : public AlgorithmProvider {
public:
    std::string_view name() const override { return "portable"; }
    int priority() const override { return priority::portable; }
    std::vector<std::string> backends() const override { return {}; }
    std::vector<Offer> operations() const override {
        return {{"nbody.accelerations", {f32, f64}}, {"nbody.potentials", {f32, f64}}};
    }

    Support supports(const Request& request) const override {
        if (const auto device = request.device(); !device.supports(request.dtype()))
            return Support::no("{} has no {}", device.id, request.dtype());
        return Support::yes();
    }

    std::vector<std::string> variants(const Request& request) const override {
        const auto tilings = tilings_for(request.device().kind, request.dtype());
        return bridge::collect(tilings.data(), tilings.size(), name_of);
    }

    std::unique_ptr<Plan> prepare(const Request& request) const override {
        return plan_direct_sum(request);
    }
};

} // namespace
} // namespace quern::portable

QUERN_PLUGIN("portable-nbody", QUERN_VERSION, plugin) {
    plugin.add<quern::portable::NbodyProvider>();
}
