#include "portable/nbody/tree/plan.hpp"

#include <quern/sdk.hpp>

namespace quern::portable::tree {
namespace {

/// Its self-test compiles the kernels that build a tree, which a direct sum should not wait for, so
/// it has a plugin of its own.
class TreeProvider final : public AlgorithmProvider {
public:
    std::string_view name() const override { return "portable"; }
    int priority() const override { return priority::portable; }
    std::vector<std::string> backends() const override { return {}; }
    std::vector<Offer> operations() const override {
        return {{"nbody.tree_accelerations", {f32, f64}}, {"nbody.tree_potentials", {f32, f64}}};
    }

    Support supports(const Request& request) const override {
        if (const auto device = request.device(); !device.supports(request.dtype()))
            return Support::no("{} has no {}", device.id, request.dtype());
        if (const Index count = request.input(1).size(); count > most_bodies)
            return Support::no("its tree holds {} bodies at most, not {}", most_bodies, count);
        return Support::yes();
    }

    std::vector<std::string> variants(const Request& request) const override {
        return variant_names(request);
    }

    std::unique_ptr<Plan> prepare(const Request& request) const override {
        return plan_tree(request, shelf_);
    }

private:
    mutable KernelShelf shelf_;
};

} // namespace
} // namespace quern::portable::tree

QUERN_PLUGIN("portable-nbody-tree", QUERN_VERSION, plugin) {
    plugin.add<quern::portable::tree::TreeProvider>();
}
