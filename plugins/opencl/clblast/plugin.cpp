#include "opencl/clblast/library.hpp"
#include "opencl/clblast/matmul.hpp"

#include <quern/sdk.hpp>

namespace quern::opencl {
namespace {

/// Made after CLBlast's caches, so destroyed before them when the process exits.
struct CacheLifetime {
    static inline std::atomic<bool> has_ended = false;
    ~CacheLifetime() { has_ended = true; }
} const cache_lifetime;

class ClBlastProvider final : public AlgorithmProvider {
public:
    /// CLBlast's cached programs would keep each closed context, and its memory, alive. It can only
    /// drop them all, so another runtime then builds its own again.
    ~ClBlastProvider() override {
        if (!has_planned_ || CacheLifetime::has_ended) return;
        const std::scoped_lock lock(clblast_mutex);
        clblast::ClearCache();
    }

    std::string_view name() const override { return "clblast"; }
    int priority() const override { return priority::vendor; }
    std::vector<std::string> backends() const override { return {"opencl"}; }
    std::vector<Offer> operations() const override {
        return {{"dense.matmul", {f32, f64, c64, c128}}};
    }

    Support supports(const Request& request) const override { return supports_matmul(request); }
    std::unique_ptr<Plan> prepare(const Request& request) const override {
        has_planned_ = true;
        return plan_matmul(request);
    }

private:
    mutable std::atomic<bool> has_planned_ = false;
};

} // namespace
} // namespace quern::opencl

QUERN_PLUGIN("clblast", QUERN_VERSION, plugin) { plugin.add<quern::opencl::ClBlastProvider>(); }
