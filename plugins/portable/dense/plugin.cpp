#include "portable/dense/plans.hpp"
#include "portable/dense/tilings.hpp"

#include <quern/sdk.hpp>

namespace quern::portable {
namespace {

class DenseProvider final : public AlgorithmProvider {
public:
    std::string_view name() const override { return "portable"; }
    int priority() const override { return priority::portable; }
    std::vector<std::string> backends() const override { return {}; }
    std::vector<Offer> operations() const override {
        return {{"dense.matmul", {f32, f64, c64, c128, f16, bf16}},
                {"dense.axpy", {f32, f64, c64, c128}}};
    }

    std::vector<std::string> variants(const Request& request) const override {
        if (request.operation() != "dense.matmul") return {};
        const auto tilings =
            tilings_for(Hardware::of(request), request.dtype(), dense::matmul_layout(request));
        return bridge::collect(tilings.data(), tilings.size(), name_of);
    }

    std::unique_ptr<Plan> prepare(const Request& request) const override {
        if (request.output(0).size() == 0) return make_plan([](const Call&) {});
        if (request.operation() == "dense.axpy") return plan_axpy(request, shelf_);
        const auto hardware = Hardware::of(request);
        const auto layout = dense::matmul_layout(request);
        for (const auto& tiling : tilings_for(hardware, request.dtype(), layout))
            if (name_of(tiling) == request.variant()) return plan_matmul(request, tiling, shelf_);
        return plan_matmul(request, default_tiling(hardware, request.dtype(), layout), shelf_);
    }

private:
    mutable KernelShelf shelf_;
};

} // namespace
} // namespace quern::portable

QUERN_PLUGIN("portable-dense", QUERN_VERSION, plugin) {
    plugin.add<quern::portable::DenseProvider>();
}
