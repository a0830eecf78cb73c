// The source of the `tiled` provider's kernels. Header-only, so that tests can compile it too.
#pragma once

#include "tiled/kernels/axpy.hpp"
#include "tiled/kernels/direct_sum.hpp"

#include <quern/device_info.hpp>

namespace quern::tiled {

inline constexpr std::uint32_t elementwise_group_size = 256;

/// On a processor, a thread's bodies become the lanes of vectors.
inline Tiling tiling_for(DeviceKind kind, DType /*dtype*/) {
    if (kind != DeviceKind::gpu) return {.group_size = 16, .bodies = 8, .unroll = 1};
    return {};
}

/// Every kernel that the provider may compile for a GPU.
inline std::vector<KernelSource> gpu_kernel_sources(std::string_view dialect) {
    std::vector<KernelSource> sources;
    for (const auto dtype : {f32, f64}) {
        for (const int components : {3, 1})
            sources.push_back(
                direct_sum_source(dialect, dtype, components, tiling_for(DeviceKind::gpu, dtype)));
        sources.push_back(add_slices_source(dialect, dtype, elementwise_group_size));
    }
    for (const auto dtype : {f32, f64, c64, c128})
        sources.push_back(axpy_source(dialect, dtype, elementwise_group_size));
    return sources;
}

} // namespace quern::tiled
