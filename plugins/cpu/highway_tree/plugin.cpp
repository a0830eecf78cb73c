#include "cpu/highway_tree/tree_plan.hpp"

#include <quern/sdk.hpp>

namespace quern::highway_tree {
namespace {

class TreeProvider final : public AlgorithmProvider {
public:
    explicit TreeProvider(simd::InstructionSet set) : set_(set) {}

    std::string_view name() const override { return "highway-tree"; }
    int priority() const override { return priority::hand_tuned; }
    std::vector<Offer> operations() const override {
        return {{"nbody.tree_accelerations", {f32, f64}}, {"nbody.tree_potentials", {f32, f64}}};
    }

    Support supports(const Request& request) const override {
        // Up to twice as many cells are numbered in 32 bits.
        if (request.input(1).size() > Index{1} << 30)
            return Support::no("it takes at most 2^30 bodies, not {}", request.input(1).size());
        return Support::yes();
    }

    std::unique_ptr<Plan> prepare(const Request& request) const override {
        return visit_real(request.dtype(), [&]<class T>(T) -> std::unique_ptr<Plan> {
            return std::make_unique<TreePlan<T>>(request, set_);
        });
    }

private:
    simd::InstructionSet set_;
};

} // namespace
} // namespace quern::highway_tree

QUERN_PLUGIN("highway-tree", QUERN_VERSION, plugin) {
    plugin.add<quern::highway_tree::TreeProvider>(
        quern::simd::choose_instruction_set(plugin.host, "highway-tree"));
}
