#include "tiled/plans.hpp"

#include <quern/sdk.hpp>

namespace quern::tiled {
namespace {

/// Hand-written kernels that need nothing of a device but `compile` and `launch`.
class TiledProvider final : public AlgorithmProvider {
public:
    std::string_view name() const override { return "tiled"; }
    int priority() const override { return priority::hand_tuned; }
    std::vector<std::string> backends() const override { return {"cuda", "opencl"}; }
    std::vector<Offer> operations() const override {
        return {{"nbody.accelerations", {f32, f64}},
                {"nbody.potentials", {f32, f64}},
                {"dense.axpy", {f32, f64, c64, c128}}};
    }

    Support supports(const Request& request) const override {
        if (const auto device = request.device(); !device.supports(request.dtype()))
            return Support::no("{} has no {}", device.id, request.dtype());
        return Support::yes();
    }

    std::unique_ptr<Plan> prepare(const Request& request) const override {
        if (request.output(0).size() == 0) return make_plan([](const Call&) {});
        return request.operation() == "dense.axpy" ? plan_axpy(request) : plan_direct_sum(request);
    }
};

} // namespace
} // namespace quern::tiled

QUERN_PLUGIN("tiled", QUERN_VERSION, plugin) { plugin.add<quern::tiled::TiledProvider>(); }
