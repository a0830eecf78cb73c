// The ways in which the portable provider can tile a direct sum.
#pragma once

#include <quern/nbody/tiling.hpp>

namespace quern::portable {

using nbody::Tiling;

/// Such as "once-128x8-4-1": whether a pair is taken once or twice, the threads of a group and the
/// targets of each, the sources that each brings to a tile, and the unrolling.
inline std::string name_of(const Tiling& tiling) {
    return message("{}-{}x{}-{}-{}", tiling.is_mutual ? "once" : "twice", tiling.group_size,
                   tiling.bodies, tiling.sources, tiling.unroll);
}

/// On a GPU, the first three are the defaults for few, more and many bodies. Elsewhere the first is
/// the default.
inline std::vector<Tiling> tilings_for(DeviceKind kind, DType dtype) {
    // On `cpu` neighbouring threads fill a vector register; under a software driver, one thread's
    // bodies do.
    if (kind == DeviceKind::cpu)
        return {{.group_size = 256, .bodies = 2}, {.group_size = 256, .bodies = 1, .unroll = 2}};
    if (kind == DeviceKind::software)
        return {{.group_size = 16, .bodies = 16, .sources = 16},
                {.group_size = 16, .bodies = 8, .sources = 16}};
    if (dtype == f32)
        return {{.bodies = 2, .sources = 2, .unroll = 8},
                {.is_mutual = true, .bodies = 8, .unroll = 4, .groups_per_unit = 4},
                {.is_mutual = true, .bodies = 8, .sources = 4},
                {.is_mutual = true, .bodies = 16, .sources = 2, .groups_per_unit = 2},
                {.bodies = 1, .unroll = 8}};
    return {{.bodies = 1, .sources = 2, .unroll = 4},
            {.is_mutual = true, .bodies = 4, .unroll = 2, .groups_per_unit = 3},
            {.is_mutual = true, .bodies = 8},
            {.is_mutual = true, .bodies = 8, .sources = 2}};
}

/// The one named `variant`, or else the default.
inline Tiling choose_tiling(const DeviceInfo& device, DType dtype, Index count,
                            std::string_view variant) {
    const auto tilings = tilings_for(device.kind, dtype);
    if (const auto named = std::ranges::find(tilings, variant, name_of); named != tilings.end())
        return *named;
    return tilings[device.kind == DeviceKind::gpu ? nbody::size_class(device, dtype, count) : 0];
}

} // namespace quern::portable
