#include "cpu/highway/plans.hpp"

#include <quern/sdk.hpp>

namespace quern::highway {
namespace {

using simd::InstructionSet;

class HighwayProvider final : public AlgorithmProvider {
public:
    explicit HighwayProvider(InstructionSet set) : set_(set) {}

    std::string_view name() const override { return "highway"; }
    int priority() const override { return priority::hand_tuned; }
    std::vector<Offer> operations() const override {
        return {{"nbody.accelerations", {f32, f64}}, {"nbody.potentials", {f32, f64}},
                {"nbody.field", {f32, f64}},         {"nbody.jerks", {f32, f64}},
                {"nbody.close_pairs", {f32, f64}},   {"dense.axpy", {f32, f64, c64, c128}}};
    }

    std::unique_ptr<Plan> prepare(const Request& request) const override {
        if (request.operation() == "nbody.accelerations") return plan_accelerations(request, set_);
        if (request.operation() == "nbody.potentials") return plan_potentials(request, set_);
        if (request.operation() == "nbody.close_pairs") return plan_close_pairs(request);
        if (request.operation() == "dense.axpy") return plan_axpy(request, set_);
        return plan_point_sums(request, set_);
    }

private:
    InstructionSet set_;
};

} // namespace
} // namespace quern::highway

QUERN_PLUGIN("highway", QUERN_VERSION, plugin) {
    using namespace quern::highway;
    plugin.add<HighwayProvider>(quern::simd::choose_instruction_set(plugin.host, "highway"));
}
