#pragma once

#include "portable/dense/plans.hpp"
#include "portable/dense/tilings.hpp"

#include <quern/runtime.hpp>
#include <quern/sdk.hpp>

namespace quern::testing {

inline portable::Hardware large_gpu(bool has_tensor_cores) {
    return {{.limits = {.shared_memory_bytes = 227 << 10, .max_group_size = 1024}},
            has_tensor_cores};
}

/// The variants that a large GPU has for a skinny product, which are all that it has.
inline std::vector<portable::Tiling> gpu_tilings(DType dtype, bool has_tensor_cores = true) {
    return tilings_for(large_gpu(has_tensor_cores), dtype, {.m = 8, .n = 8, .k = 1});
}

/// A processor's tiling, small enough for a simulator to reach several tiles and blocks.
inline constexpr portable::Tiling small_panels{portable::Scheme::panels, 12, 16, 8, 6, 8, 4};

/// Runs all these on any device, as if it had many compute units.
class GpuTilings final : public AlgorithmProvider {
public:
    std::string_view name() const override { return "gpu"; }
    int priority() const override { return priority::portable; }
    std::vector<std::string> backends() const override { return {}; }
    std::vector<Offer> operations() const override {
        return {{"dense.matmul", {f32, f64, c64, c128, f16, bf16}}};
    }
    std::vector<std::string> variants(const Request& request) const override {
        const auto tilings = all(request.dtype());
        return bridge::collect(tilings.data(), tilings.size(), portable::name_of);
    }

    std::unique_ptr<Plan> prepare(const Request& request) const override {
        auto device = *request.raw().device;
        device.kind = QUERN_DEVICE_GPU;
        device.compute_units = 4;
        auto raw = request.raw();
        raw.device = &device;
        const auto tilings = all(request.dtype());
        return plan_matmul(Request(raw),
                           *std::ranges::find(tilings, request.variant(), portable::name_of),
                           shelf_);
    }

    static Runtime runtime(RuntimeOptions options) {
        options.embedded = {{"gpu-tilings", [](Plugin& own) { own.add<GpuTilings>(); }}};
        options.probe = false;
        return Runtime(std::move(options));
    }

private:
    static std::vector<portable::Tiling> all(DType dtype) {
        auto tilings = gpu_tilings(dtype);
        std::ranges::copy(gpu_tilings(dtype, false), std::back_inserter(tilings));
        tilings.push_back(small_panels);
        return tilings;
    }

    mutable portable::KernelShelf shelf_;
};

} // namespace quern::testing
