// Direct gravity in tiles, after Nyland, Harris and Prins, "Fast N-Body Simulation with CUDA", GPU
// Gems 3. A group takes a block of GROUP * BODIES targets and one slice of the sources.
#pragma once

#include "tiled/kernels/prelude.hpp"

namespace quern::tiled {

/// Kahan's sum, whose error does not grow with the number of terms.
inline constexpr std::string_view compensated_sum_text = R"(
typedef struct { real value, excess; } Sum;

FUNCTION Sum plus(Sum sum, real term) {
    const real step = term - sum.excess;
    Sum next;
    next.value = sum.value + step;
    next.excess = (next.value - sum.value) - step;
    return next;
}
)";

inline constexpr std::string_view direct_sum_text = R"(
#define EACH(index, count) _Pragma("unroll") for (int index = 0; index < count; ++index)

// The mass over the distance (potentials) or over its cube, which alone might leave the range.
FUNCTION real strength(real mass, real distance2) {
    const real inverse = quick_rsqrt(distance2), inverse2 = inverse * inverse;
    real value = mass * inverse;
    if (COMPONENTS == 3) value *= inverse2;
    if (RSQRT_IS_ROUGH) {
        // Three terms of (1 - e)^-power make 20 good bits 53.
        const real e = 1 - distance2 * inverse2, power = COMPONENTS * 0.5f;
        value *= 1 + e * (power + e * (power * (power + 1) / 2));
    }
    return value;
}

// Adds one source's pull on each of a thread's bodies. Where guarded, it leaves out a source at
// distance 0, and body b if `self` is b * GROUP.
FUNCTION void pull(real sums[COMPONENTS][BODIES], real at[3][BODIES], real4 source,
                   real softening2, bool is_guarded, int self) {
    EACH(b, BODIES) {
        const real d[3] = {source.x - at[0][b], source.y - at[1][b], source.z - at[2][b]};
        real distance2 = softening2;
        EACH(c, 3) distance2 += d[c] * d[c];
        real value = strength(source.w, distance2);
        if (is_guarded) value = (self == b * GROUP) | (distance2 == 0) ? 0 : value;
        EACH(c, COMPONENTS) sums[c][b] += COMPONENTS == 3 ? value * d[c] : value;
    }
}

// Serves the targets from `first` to `end`. Strides and offsets count elements.
KERNEL direct_sum(GLOBAL const real* positions, Index position_offset, Index position_stride,
                  Index axis_stride, GLOBAL const real* masses, Index mass_offset,
                  Index mass_stride, Index count, Index first, Index end, Index slices,
                  Index slice_length, real softening2, real scale, GLOBAL real* out,
                  Index out_offset, Index out_stride, Index component_stride, Index slice_stride) {
    SHARED_ARRAY real4 tile[TILE];
    positions += position_offset;
    masses += mass_offset;
    const Index slice = (unsigned)GROUP_INDEX % (unsigned)slices;
    const Index block = first + (Index)((unsigned)GROUP_INDEX / (unsigned)slices) * GROUP * BODIES;
    const Index slice_end = (slice + 1) * slice_length < count ? (slice + 1) * slice_length : count;

    real at[3][BODIES];
    Sum totals[COMPONENTS][BODIES];
    EACH(b, BODIES) {
        const Index i = block + b * GROUP + THREAD;
        EACH(c, 3) at[c][b] = positions[(i < end ? i : end - 1) * position_stride + c * axis_stride];
        EACH(c, COMPONENTS) totals[c][b].value = totals[c][b].excess = 0;
    }

    for (Index start = slice * slice_length; start < slice_end; start += TILE) {
        const int length = slice_end - start < TILE ? (int)(slice_end - start) : TILE;
        BARRIER;
        for (int j = THREAD; j < length; j += GROUP) {
            GLOBAL const real* position = positions + (start + j) * position_stride;
            real4 source;
            source.x = position[0];
            source.y = position[axis_stride];
            source.z = position[2 * axis_stride];
            source.w = masses[(start + j) * mass_stride];
            tile[j] = source;
        }
        BARRIER;

        // A guard costs a quarter more, so it runs only on the diagonal, and where two bodies at
        // one point have spoilt the unguarded sums.
        real sums[COMPONENTS][BODIES];
        const bool is_diagonal = start < block + GROUP * BODIES && block < start + length;
        real zero_if_finite = 0;
        if (!is_diagonal) {
            EACH(b, BODIES) EACH(c, COMPONENTS) sums[c][b] = 0;
#pragma unroll UNROLL
            for (int j = 0; j < length; ++j) pull(sums, at, tile[j], softening2, false, 0);
            EACH(b, BODIES) zero_if_finite += 0 * sums[0][b];
        }
        if (is_diagonal || zero_if_finite != 0) {
            const int self = is_diagonal ? (int)(start - block) - THREAD : -TILE;
            EACH(b, BODIES) EACH(c, COMPONENTS) sums[c][b] = 0;
#pragma unroll 2
            for (int j = 0; j < length; ++j) pull(sums, at, tile[j], softening2, true, self + j);
        }
        EACH(b, BODIES) EACH(c, COMPONENTS) totals[c][b] = plus(totals[c][b], sums[c][b]);
    }

    out += out_offset + slice * slice_stride;
    EACH(b, BODIES) {
        const Index i = block + b * GROUP + THREAD;
        if (i < end) {
            EACH(c, COMPONENTS)
            out[(i - first) * out_stride + c * component_stride] = scale * totals[c][b].value;
        }
    }
}
)";

/// The second pass adds the slices in a fixed order, so that a result can be repeated bit for bit.
/// `parts` is slices x components x targets.
inline constexpr std::string_view add_slices_text = R"(
KERNEL add_slices(GLOBAL const real* parts, Index slices, Index components, Index targets,
                  GLOBAL real* out, Index out_offset, Index out_stride, Index component_stride) {
    const Index item = GROUP_INDEX * GROUP + THREAD, items = components * targets;
    if (item >= items) return;
    Sum sum = {0, 0};
#pragma unroll 16
    for (Index slice = 0; slice < slices; ++slice) sum = plus(sum, parts[slice * items + item]);
    out[out_offset + item % targets * out_stride + item / targets * component_stride] = sum.value;
}
)";

struct Tiling {
    std::uint32_t group_size = 128;
    /// The targets of one thread.
    int bodies = 4;
    /// The sources in shared memory at a time.
    int tile = 256;
    int unroll = 8;
};

/// `components` is 3 for accelerations and 1 for potentials.
inline KernelSource direct_sum_source(std::string_view dialect, DType dtype, int components,
                                      const Tiling& tiling) {
    return {message("{}#define COMPONENTS {}\n#define BODIES {}\n#define TILE {}\n"
                    "enum { UNROLL = {} };\n{}{}",
                    prelude(dialect, dtype, tiling.group_size), components, tiling.bodies,
                    tiling.tile, tiling.unroll, compensated_sum_text, direct_sum_text),
            "direct_sum"};
}

inline KernelSource add_slices_source(std::string_view dialect, DType dtype,
                                      std::uint32_t group_size) {
    return {message("{}{}{}", prelude(dialect, dtype, group_size), compensated_sum_text,
                    add_slices_text),
            "add_slices"};
}

} // namespace quern::tiled
