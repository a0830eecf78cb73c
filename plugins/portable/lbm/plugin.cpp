#include "portable/lbm/block_state.hpp"

#include <quern/sdk.hpp>

#include <unistd.h>

namespace quern::portable::flow {
namespace {

/// The variants on `cpu`, by the bytes that a thread's tile may keep in use.
constexpr std::array<std::pair<std::string_view, Index>, 3> schedules{
    {{"small-tiles", 2 << 20}, {"large-tiles", 16 << 20}, {"untiled", 0}}};

/// By default a thread's share of the last cache, but not all that a virtual machine claims to
/// have.
Index cache_bytes_for(const Request& request) {
    for (const auto& [name, bytes] : schedules)
        if (name == request.variant()) return bytes;
    if (!request.variant().empty())
        throw Unavailable("lbm.block has no variant {}", request.variant());
    Index shared = 0;
#ifdef _SC_LEVEL3_CACHE_SIZE
    shared = sysconf(_SC_LEVEL3_CACHE_SIZE);
#endif
    return std::clamp<Index>(shared / request.host().thread_count(), 3 << 20, 8 << 20);
}

kernels::Form form_for(const Request& request) {
    const auto lattice = lbm::Scheme::of(request).lattice;
    if (request.device().kind != DeviceKind::cpu) return {lattice, false};
    auto context = request.context();
    const Index lanes = kernel::detail::Launcher::builder_of(context).subgroup_size;
    return {lattice, true, std::max<Index>(request.dtype() == f64 ? lanes / 2 : lanes, 1)};
}

template <class S> class BlockPlan final : public Plan {
public:
    BlockPlan(const Request& request, KernelShelf& shelf)
        : scheme_(lbm::Scheme::of(request)), form_(form_for(request)),
          cache_bytes_(cache_bytes_for(request)), shelf_(shelf) {}

    std::unique_ptr<State> create_state(const Call& call) const override {
        return std::make_unique<BlockState<S>>(call, scheme_, form_, shelf_, cache_bytes_);
    }

private:
    lbm::Scheme scheme_;
    kernels::Form form_;
    Index cache_bytes_;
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

    std::vector<std::string> variants(const Request& request) const override {
        std::vector<std::string> names;
        if (request.device().kind == DeviceKind::cpu)
            for (const auto& each : schedules) names.emplace_back(each.first);
        return names;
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
