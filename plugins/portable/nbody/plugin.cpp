#include "portable/nbody/close_pair_plan.hpp"
#include "portable/nbody/direct_sum_plan.hpp"
#include "portable/nbody/point_sum_plan.hpp"

#include <quern/sdk.hpp>

namespace quern::portable {
namespace {

class NbodyProvider final : public AlgorithmProvider {
public:
    std::string_view name() const override { return "portable"; }
    int priority() const override { return priority::portable; }
    std::vector<std::string> backends() const override { return {}; }
    std::vector<Offer> operations() const override {
        return {{"nbody.accelerations", {f32, f64}},
                {"nbody.potentials", {f32, f64}},
                {"nbody.field", {f32, f64}},
                {"nbody.jerks", {f32, f64}},
                {"nbody.close_pairs", {f32, f64}}};
    }

    Support supports(const Request& request) const override {
        if (const auto device = request.device(); !device.supports(request.dtype()))
            return Support::no("{} has no {}", device.id, request.dtype());
        return Support::yes();
    }

    std::vector<std::string> variants(const Request& request) const override {
        if (request.operation() == "nbody.close_pairs") return {};
        auto tilings = tilings_for(request.device().kind, request.dtype());
        if (is_point_sum(request)) std::erase_if(tilings, std::mem_fn(&Tiling::is_mutual));
        return bridge::collect(tilings.data(), tilings.size(), name_of);
    }

    std::unique_ptr<Plan> prepare(const Request& request) const override {
        if (request.operation() == "nbody.close_pairs") return plan_close_pairs(request, shelf_);
        return is_point_sum(request) ? plan_point_sum(request, shelf_) : plan_direct_sum(request);
    }

private:
    static bool is_point_sum(const Request& request) {
        return request.operation() == "nbody.field" || request.operation() == "nbody.jerks";
    }

    mutable KernelShelf shelf_;
};

} // namespace
} // namespace quern::portable

QUERN_PLUGIN("portable-nbody", QUERN_VERSION, plugin) {
    plugin.add<quern::portable::NbodyProvider>();
}
