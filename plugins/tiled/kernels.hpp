// The source of the `tiled` provider's kernels. Header-only, so that tests can compile it too.
#pragma once

#include "tiled/kernels/axpy.hpp"
#include "tiled/kernels/direct_sum.hpp"

#include <vector>

namespace quern::tiled {

inline constexpr std::uint32_t elementwise_group_size = 256;

/// On a processor, a thread's bodies become the lanes of vectors.
inline constexpr Tiling processor_tiling{.group_size = 16, .bodies = 16, .sources = 16};

/// For few, more and many bodies: the fastest of a sweep on a Hopper GPU.
inline std::array<Tiling, 3> gpu_tilings(DType dtype) {
    const Tiling few{.bodies = 2, .sources = 2, .unroll = 8};
    if (dtype == f32)
        return {few, Tiling{.is_mutual = true, .bodies = 8, .unroll = 4, .groups_per_unit = 4},
                Tiling{.is_mutual = true, .bodies = 8, .sources = 4}};
    return {few, Tiling{.is_mutual = true, .bodies = 4, .unroll = 2},
            Tiling{.is_mutual = true, .bodies = 8}};
}

inline Tiling tiling_for(const DeviceInfo& device, DType dtype, Index count) {
    return device.kind == DeviceKind::gpu
               ? gpu_tilings(dtype)[nbody::size_class(device, dtype, count)]
               : processor_tiling;
}

/// Every kernel that the provider may compile for a GPU.
inline std::vector<KernelSource> gpu_kernel_sources(std::string_view dialect) {
    std::vector<KernelSource> sources;
    for (const auto dtype : {f32, f64}) {
        for (const Index components : {3, 1})
            for (const auto& tiling : gpu_tilings(dtype))
                sources.push_back(direct_sum_source(dialect, dtype, components, tiling));
        sources.push_back(add_parts_source(dialect, dtype, elementwise_group_size));
    }
    for (const auto dtype : {f32, f64, c64, c128})
        sources.push_back(axpy_source(dialect, dtype, elementwise_group_size));
    return sources;
}

} // namespace quern::tiled
