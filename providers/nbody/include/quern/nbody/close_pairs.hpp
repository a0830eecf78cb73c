// Which bodies come close to each other during a step.
#pragma once

#include <quern/invoke.hpp>

namespace quern::nbody {

inline constexpr Index default_most_pairs = Index{1} << 20;

struct ClosePairs {
    /// k x 2, of i64. In each row i < j, and the rows ascend.
    Tensor pairs;
    /// k: the least distance of each pair.
    Tensor distances;
    /// k: how far along the way that is, from 0 to 1. It is 0 for two that move together.
    Tensor fractions;

    Index count() const { return distances.size(); }
};

/// The pairs that come within reaches[i] + reaches[j] of each other, while all bodies move evenly
/// in straight lines from `before` to `after`, which are n x 3. Of more than `most`, it gives the
/// first. Two massless bodies are no pair. A body is in none if its reach is negative, or if that
/// or a coordinate is not finite. Waits for the device.
ClosePairs close_pairs(const Tensor& before, const Tensor& after, const Tensor& reaches,
                       const Tensor& masses, Index most = default_most_pairs,
                       const CallOptions& options = defaults<CallOptions>());

} // namespace quern::nbody
