#pragma once

#include "tiled/kernels.hpp"

#include <quern/provider.hpp>

namespace quern::tiled {

std::unique_ptr<Plan> plan_axpy(const Request& request);
/// For nbody.accelerations and nbody.potentials.
std::unique_ptr<Plan> plan_direct_sum(const Request& request);

inline KernelHandle compile(const Request& request, const KernelSource& source) {
    return request.context().compile(source.text, source.entry);
}

inline Index divide_up(Index count, Index size) { return (count + size - 1) / size; }

/// The most groups in a launch. The kernels count them in 32 bits.
inline Index group_limit(const DeviceInfo& device) {
    return static_cast<Index>(std::min<std::uint64_t>(device.limits.max_groups[0], 1U << 30));
}

} // namespace quern::tiled
