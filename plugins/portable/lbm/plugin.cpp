#include "portable/lbm/block_state.hpp"

#include <quern/sdk.hpp>

namespace quern::portable::flow {
namespace {

template <class S> class BlockPlan final : public Plan {
public:
    BlockPlan(const Request& request, KernelShelf& shelf)
        : scheme_(lbm::Scheme::of(request)),
          form_{scheme_.lattice, request.device().kind == DeviceKind::cpu}, shelf_(shelf) {}

    std::unique_ptr<State> create_state(const Call& call) const override {
        return std::make_unique<BlockState<S>>(call, scheme_, form_, shelf_);
    }

private:
    lbm::Scheme scheme_;
    kernels::Form form_;
    KernelShelf& shelf_;
};

class LbmProvider final : public AlgorithmProvider {
public:
    std::string_view name() const override { return "portable"; }
    int priority() const override { return priority::portable; }
    std::vector<std::string> backends() const override { return {}; }
    std::vector<Offer> operations() const override { return {{"lbm.block", {f32, f64}}}; }

    Support supports(const Request& request) const override {
        const auto device = request.device();
        if (!device.supports(request.dtype()))
            return Support::no("{} has no {}", device.id, request.dtype());
        if (device.kind != DeviceKind::cpu && device.limits.max_group_size < kernels::row_group)
            return Support::no("{} has no groups of {} threads", device.id, kernels::row_group);
        return Support::yes();
    }

    std::unique_ptr<Plan> prepare(const Request& request) const override {
        if (request.dtype() == f64) return std::make_unique<BlockPlan<double>>(request, shelf_);
        if (lbm::Scheme::of(request).storage == lbm::Storage::half)
            return std::make_unique<BlockPlan<kernel::half>>(request, shelf_);
        return std::make_unique<BlockPlan<float>>(request, shelf_);
    }

private:
    mutable KernelShelf shelf_;
};

} // namespace
} // namespace quern::portable::flow

QUERN_PLUGIN("portable-lbm", QUERN_VERSION, plugin) {
    plugin.add<quern::portable::flow::LbmProvider>();
}
