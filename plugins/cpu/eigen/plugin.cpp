#include "cpu/eigen/tiled_product.hpp"

#include <quern/sdk.hpp>

namespace quern::eigen {
namespace {

class EigenMatmul final : public AlgorithmProvider {
public:
    std::string_view name() const override { return "eigen"; }
    int priority() const override { return priority::hand_tuned; }
    std::vector<Offer> operations() const override {
        return {{"dense.matmul", {f32, f64, c64, c128}}};
    }

    std::unique_ptr<Plan> prepare(const Request& request) const override {
        return visit_inexact(request.dtype(), [&]<class T>(T) -> std::unique_ptr<Plan> {
            return std::make_unique<TiledProduct<T>>(dense::matmul_layout(request));
        });
    }
};

} // namespace
} // namespace quern::eigen

QUERN_PLUGIN("eigen", QUERN_VERSION, plugin) { plugin.add<quern::eigen::EigenMatmul>(); }
