// The ways in which the portable provider can build and walk a tree.
#pragma once

#include "nbody/kernels/tree/flock.hpp"

#include <quern/request.hpp>

namespace quern::portable::tree {

struct Variant {
    nbody::kernels::tree::FlockShape flock;
    /// The most bodies in a cell that is not split.
    int leaf_size;

    /// Such as "32x1x2-16": a flock's threads, lanes and rows, and the size of a leaf.
    std::string name() const {
        return message("{}x{}x{}-{}", flock.threads, flock.lanes, flock.rows, leaf_size);
    }
};

/// The first is the default. On a GPU a row is a warp, and elsewhere one thread's vector registers;
/// the last there is a GPU's default, which checked mode and Oclgrind can then watch.
inline std::vector<Variant> variants_for(DeviceKind kind, DType dtype) {
    if (kind == DeviceKind::gpu)
        return {{{32, 1, 2}, 16}, {{32, 1, 1}, 16}, {{32, 2, 2}, 32}, {{64, 1, 1}, 16}};
    const int lanes = dtype == f32 ? 16 : 8;
    return {{{1, lanes, 64 / lanes}, 12}, {{1, lanes / 2, 64 / lanes}, 16}, {{32, 1, 2}, 16}};
}

/// The one that the request names, or else the default, with no more threads than a group can have.
inline Variant choose_variant(const Request& request) {
    const auto device = request.device();
    const auto variants = variants_for(device.kind, request.dtype());
    const auto named = std::ranges::find(variants, request.variant(), &Variant::name);
    auto variant = named == variants.end() ? variants[0] : *named;
    variant.flock.threads =
        static_cast<int>(std::min<Index>(variant.flock.threads, device.limits.max_group_size));
    return variant;
}

} // namespace quern::portable::tree
