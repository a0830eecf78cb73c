// Direct gravity in tiles, after Nyland, Harris and Prins, "Fast N-Body Simulation with CUDA", GPU
// Gems 3. A group takes a block of GROUP * BODIES targets and one slice of the sources. In f32 a
// pair costs 13 instructions one way, and 18 both ways ("mutual").
#pragma once

#include "tiled/kernels/prelude.hpp"

#include <quern/shape.hpp>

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

inline constexpr std::string_view pair_text = R"(
#define EACH(index, count) _Pragma("unroll") for (int index = 0; index < count; ++index)

typedef struct { real along[3], distance2; } Separation;

FUNCTION Separation separation(real x, real y, real z, real4 source, real softening2) {
    Separation d = {{source.x - x, source.y - y, source.z - z}, softening2};
    EACH(c, 3) d.distance2 += d.along[c] * d.along[c];
    return d;
}

// One component of a mass's pull or potential. The mass is divided by the distance first, since the
// distance cubed may leave the range. Calls for one pair share all that they can once inlined.
FUNCTION real term(real mass, Separation d, int c, bool is_left_out) {
    const real inverse = quick_rsqrt(d.distance2), inverse2 = inverse * inverse;
    // Three terms of (1 - e)^-power make 20 good bits 53.
    const real e = 1 - d.distance2 * inverse2, power = COMPONENTS * 0.5f;
    const real mend = RSQRT_IS_ROUGH ? 1 + e * (power + e * (power * (power + 1) / 2)) : 1;
    if (COMPONENTS == 1) return is_left_out ? 0 : mass * (inverse * mend);
    return (is_left_out ? 0 : mass * inverse * (inverse2 * mend)) * d.along[c];
}
)";

inline constexpr std::string_view direct_sum_text = R"(
#define BLOCK (GROUP * BODIES)
#define TILE (GROUP * SOURCES)
#define BODY(i) load_body(positions + (i) * position_stride, axis_stride, masses[(i) * mass_stride])
#define TO(source) separation(at[0][b], at[1][b], at[2][b], source, softening2)

FUNCTION real4 load_body(GLOBAL const real* position, Index axis_stride, real mass) {
    const real4 body = {position[0], position[axis_stride], position[2 * axis_stride], mass};
    return body;
}

// Serves the targets from `first` to `end`. Strides and offsets count elements. If MUTUAL, a block
// skips the sources before it, and writes what it does to those after it to its row of `reactions`.
KERNEL direct_sum(GLOBAL const real* positions, Index position_offset, Index position_stride,
                  Index axis_stride, GLOBAL const real* masses, Index mass_offset,
                  Index mass_stride, Index count, Index first, Index end, Index slices,
                  Index slice_length, real softening2, real scale, GLOBAL real* out,
                  Index out_offset, Index out_stride, Index component_stride,
                  GLOBAL real* reactions) {
    SHARED real4 tile[TILE];
#if MUTUAL
    SHARED real4 back[TILE];
#endif
    positions += position_offset;
    masses += mass_offset;
    const Index row = (unsigned)GROUP_INDEX / (unsigned)slices, slice = GROUP_INDEX - row * slices;
    const Index block = first + row * BLOCK;
    const Index slice_start = (MUTUAL ? block : 0) + slice * slice_length;
    const Index slice_end = LESSER(slice_start + slice_length, count);
    if (slice_start >= count) return;

    real at[4][BODIES];
    Sum totals[COMPONENTS][BODIES];
    EACH(b, BODIES) {
        const real4 body = BODY(LESSER(block + b * GROUP + THREAD, end - 1));
        at[0][b] = body.x, at[1][b] = body.y, at[2][b] = body.z, at[3][b] = body.w;
        EACH(c, COMPONENTS) totals[c][b].value = totals[c][b].excess = 0;
    }

    for (Index start = slice_start; start < slice_end; start += TILE) {
        const int length = (int)LESSER(slice_end - start, TILE);
        const bool is_diagonal = start < block + BLOCK && block < start + length;
        BARRIER;
        EACH(k, SOURCES) {
            const int j = k * GROUP + THREAD;
            real4 source = BODY(start + LESSER(j, length - 1));
            if (j >= length) source.w = 0;
            tile[j] = source;
#if MUTUAL
            const real4 zero = {0, 0, 0, 0};
            back[j] = zero;
#endif
        }
        BARRIER;

        real sums[COMPONENTS][BODIES];
        EACH(b, BODIES) EACH(c, COMPONENTS) sums[c][b] = 0;
#if MUTUAL
        // The threads go round the tile in step, so that no two are at one source.
#pragma unroll UNROLL
        for (int step = 0; step < (is_diagonal ? 0 : GROUP); ++step) {
            EACH(k, SOURCES) {
                const int j = k * GROUP + (unsigned)(THREAD + step) % GROUP;
                const real4 source = tile[j];
                real4 felt = back[j];
                EACH(b, BODIES) {
                    const Separation d = TO(source);
                    EACH(c, COMPONENTS) sums[c][b] += term(source.w, d, c, false);
                    felt.x += term(at[3][b], d, 0, false);
                    if (COMPONENTS == 3) felt.y += term(at[3][b], d, 1, false);
                    if (COMPONENTS == 3) felt.z += term(at[3][b], d, 2, false);
                }
                back[j] = felt;
            }
            BARRIER;
        }
        for (int j = THREAD; j < (is_diagonal ? 0 : length); j += GROUP) {
            real felt[3] = {back[j].x, back[j].y, back[j].z};
            if (0 * felt[0] != 0) { // Not finite: the block has a body at this one's point.
                EACH(c, COMPONENTS) felt[c] = 0;
#pragma unroll 1
                for (Index i = block; i < block + BLOCK; ++i) {
                    const real4 body = BODY(i);
                    const Separation d = separation(body.x, body.y, body.z, tile[j], softening2);
                    EACH(c, COMPONENTS) felt[c] += term(body.w, d, c, d.distance2 == 0);
                }
            }
            EACH(c, COMPONENTS) reactions[(row * COMPONENTS + c) * count + start + j] =
                (COMPONENTS == 3 ? -scale : scale) * felt[c];
        }
#else
#pragma unroll UNROLL
        for (int j = 0; j < (is_diagonal ? 0 : length); ++j) {
            const real4 source = tile[j];
            EACH(b, BODIES) EACH(c, COMPONENTS) sums[c][b] += term(source.w, TO(source), c, false);
        }
#endif

        // A guard costs a quarter more, so it runs only on the diagonal, and where two bodies at
        // one point have spoilt the unguarded sums.
        real zero_if_finite = 0;
        EACH(b, BODIES) zero_if_finite += 0 * sums[0][b];
        if (is_diagonal || zero_if_finite != 0) {
            const int self = is_diagonal ? (int)(start - block) - THREAD : -TILE;
            EACH(b, BODIES) EACH(c, COMPONENTS) sums[c][b] = 0;
#pragma unroll 2
            for (int j = 0; j < length; ++j) {
                const real4 source = tile[j];
                EACH(b, BODIES) {
                    const Separation d = TO(source);
                    const bool is_left_out = (self + j == b * GROUP) | (d.distance2 == 0);
                    EACH(c, COMPONENTS) sums[c][b] += term(source.w, d, c, is_left_out);
                }
            }
        }
        EACH(b, BODIES) EACH(c, COMPONENTS) totals[c][b] = plus(totals[c][b], sums[c][b]);
    }

    out += out_offset + slice * COMPONENTS * component_stride;
    EACH(b, BODIES) {
        const Index i = row * BLOCK + b * GROUP + THREAD;
        if (first + i >= end) break;
        EACH(c, COMPONENTS) out[i * out_stride + c * component_stride] = scale * totals[c][b].value;
    }
}
)";

/// The second pass adds the parts in a fixed order, so that a result can be repeated bit for bit.
inline constexpr std::string_view add_parts_text = R"(
// `parts` is slices x components x targets. `block` is 0 unless the first pass was mutual: then it
// also gave to all later bodies, whose sums wait in `pending` until they are targets themselves.
KERNEL add_parts(GLOBAL const real* parts, GLOBAL const real* reactions, GLOBAL Sum* pending,
                 Index components, Index count, Index first, Index end, Index slice_length,
                 Index block, GLOBAL real* out, Index out_offset, Index out_stride,
                 Index component_stride) {
    const Index c = (unsigned)GROUP_INDEX % (unsigned)components, targets = end - first;
    const Index i = first + (Index)((unsigned)GROUP_INDEX / (unsigned)components) * GROUP + THREAD;
    if (i >= (block ? count : end)) return;

    Sum sum = {0, 0};
    if (block && first > 0) sum = pending[c * count + i];
    const int rows = block ? (int)((LESSER(i, end) - first) / block) : 0;
#pragma unroll 8
    for (int row = 0; row < rows; ++row)
        sum = plus(sum, reactions[(row * components + c) * count + i]);
    if (i >= end) {
        pending[c * count + i] = sum;
        return;
    }
    const Index sources = block ? count - first - rows * block : count;
    const int slices = (int)((sources + slice_length - 1) / slice_length);
#pragma unroll 16
    for (int slice = 0; slice < slices; ++slice)
        sum = plus(sum, parts[(slice * components + c) * targets + i - first]);
    out[out_offset + (i - first) * out_stride + c * component_stride] = sum.value;
}
)";

struct Tiling {
    /// Whether a pair is taken once, for both of its bodies. Then `sources` divides `bodies`.
    bool is_mutual = false;
    std::uint32_t group_size = 128;
    /// The targets of one thread.
    int bodies = 1;
    /// The sources that one thread brings to a tile.
    int sources = 1;
    int unroll = 1;

    Index block() const { return Index{group_size} * bodies; }
    Index tile() const { return Index{group_size} * sources; }
};

/// `components` is 3 for accelerations and 1 for potentials.
inline KernelSource direct_sum_source(std::string_view dialect, DType dtype, Index components,
                                      const Tiling& tiling) {
    // UNROLL is a constant, since not every compiler expands macros in a pragma.
    return {message("{}#define COMPONENTS {}\n#define MUTUAL {}\n#define BODIES {}\n"
                    "#define SOURCES {}\nenum { UNROLL = {} };\n{}{}{}",
                    prelude(dialect, dtype, tiling.group_size), components, int{tiling.is_mutual},
                    tiling.bodies, tiling.sources, tiling.unroll, compensated_sum_text, pair_text,
                    direct_sum_text),
            "direct_sum"};
}

inline KernelSource add_parts_source(std::string_view dialect, DType dtype,
                                     std::uint32_t group_size) {
    return {message("{}{}{}", prelude(dialect, dtype, group_size), compensated_sum_text,
                    add_parts_text),
            "add_parts"};
}

} // namespace quern::tiled
