// Direct gravity in tiles, after Nyland, Harris and Prins, "Fast N-Body Simulation with CUDA", GPU
// Gems 3. A group takes a block of GROUP * BODIES targets and one slice of the sources. In f32 a
// pair costs 13 instructions one way, and 17 both ways ("mutual").
#pragma once

#include "tiled/kernels/prelude.hpp"

#include <quern/nbody/tiling.hpp>

namespace quern::tiled {

/// Kahan's sum, whose error does not grow with the number of terms.
inline constexpr std::string_view compensated_sum_text = R"(
#define EACH(index, count) _Pragma("unroll") for (int index = 0; index < count; ++index)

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
typedef struct { real along[3], distance2; } Separation;

FUNCTION Separation separation(real x, real y, real z, real4 source, real softening2) {
    Separation d = {{source.x - x, source.y - y, source.z - z}, softening2};
    EACH(c, 3) d.distance2 += d.along[c] * d.along[c];
    return d;
}

// One component of a mass's pull or potential. Unless it `is_quick`, the mass is divided by the
// distance first, since the distance cubed may leave the range. Calls for one pair share all that
// they can once inlined.
FUNCTION real term(real mass, Separation d, int c, bool is_left_out, bool is_quick) {
    const real inverse = quick_rsqrt(d.distance2), inverse2 = inverse * inverse;
    // Three terms of (1 - e)^-power make 20 good bits 53.
    const real e = 1 - d.distance2 * inverse2, power = COMPONENTS * 0.5f;
    const real mend = RSQRT_IS_ROUGH ? 1 + e * (power + e * (power * (power + 1) / 2)) : 1;
    if (COMPONENTS == 1) return is_left_out ? 0 : mass * (inverse * mend);
    if (is_quick) return mass * (inverse * inverse2 * mend) * d.along[c];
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

#define CLEAR_SUMS EACH(b, BODIES) EACH(c, COMPONENTS) sums[c][b] = 0
#define PULL_GUARDED(j) EACH(b, BODIES) { \
    const Separation d = TO(tile[j]); \
    const bool is_left_out = (self + (j) == b * GROUP) | (d.distance2 == 0); \
    EACH(c, COMPONENTS) sums[c][b] += term(tile[j].w, d, c, is_left_out, false); \
}

// In a mutual sum the threads go round the tile in step, so that no two are at one source.
#define SOURCE_AT(step) (k * GROUP + ((THREAD + (step)) & (GROUP - 1)))
#define GO_ROUND(turns, takes_care) { \
    const real4 zero = {0, 0, 0, 0}; \
    CLEAR_SUMS; \
    EACH(k, SOURCES) back[SOURCE_AT(0)] = zero; \
    BARRIER; \
    _Pragma("unroll 1") for (int done = 0; done < steps; done += turns) EACH(turn, turns) { \
        EACH(k, SOURCES) { \
            const int j = SOURCE_AT(done + turn + 1); \
            const real4 source = tile[j]; \
            real4 felt = back[j]; \
            EACH(b, BODIES) { \
                const Separation d = TO(source); \
                const bool out = takes_care && d.distance2 == 0; \
                EACH(c, COMPONENTS) sums[c][b] += term(source.w, d, c, out, !takes_care); \
                felt.x += term(at[3][b], d, 0, out, !takes_care); \
                if (COMPONENTS == 3) felt.y += term(at[3][b], d, 1, out, !takes_care); \
                if (COMPONENTS == 3) felt.z += term(at[3][b], d, 2, out, !takes_care); \
            } \
            back[j] = felt; \
        } \
        BARRIER; \
    } \
}
#define VOTE_FOR_CARE(is_needed) \
    if (is_needed) ATOMIC_OR(&care_votes, 1); \
    BARRIER; \
    needs_care = care_votes != 0; \
    BARRIER

FUNCTION bool is_far_out(real4 body) {
    const real most = QUICK_EXTENT;
    return (fabs(body.x) > most) | (fabs(body.y) > most) | (fabs(body.z) > most);
}

// Serves the targets from `first` to `end`. Strides and offsets count elements. If MUTUAL, a block
// skips the sources before it, and writes what it does to the others to its row of `reactions`.
KERNEL direct_sum(GLOBAL const real* positions, Index position_offset, Index position_stride,
                  Index axis_stride, GLOBAL const real* masses, Index mass_offset,
                  Index mass_stride, Index count, Index first, Index end, Index blocks,
                  Index slices, Index slice_length, real softening2, real scale, GLOBAL real* out,
                  Index out_offset, Index out_stride, Index component_stride,
                  GLOBAL real* reactions) {
    SHARED real4 tile[TILE];
#if MUTUAL
    SHARED real4 back[TILE];
    SHARED unsigned care_votes;
    if (THREAD == 0) care_votes = 0;
#endif
    positions += position_offset;
    masses += mass_offset;
    // A mutual sum's first slices cost half, so they are kept to even out the end.
    const Index row = (unsigned)GROUP_INDEX % (unsigned)blocks;
    const Index slice = slices - 1 - (unsigned)GROUP_INDEX / (unsigned)blocks;
    const Index block = first + row * BLOCK;
    const Index slice_start = (MUTUAL ? block : 0) + slice * slice_length;
    const Index slice_end = LESSER(slice_start + slice_length, count);
    if (slice_start >= count) return;

    real at[4][BODIES];
    Sum totals[COMPONENTS][BODIES];
    bool is_far = softening2 > QUICK_EXTENT * QUICK_EXTENT;
    EACH(b, BODIES) {
        const Index i = block + b * GROUP + THREAD;
        const real4 body = BODY(LESSER(i, end - 1));
        at[0][b] = body.x, at[1][b] = body.y, at[2][b] = body.z, at[3][b] = i < end ? body.w : 0;
        is_far |= is_far_out(body);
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
            is_far |= is_far_out(source);
        }
        BARRIER;

        const int self = is_diagonal ? (int)(start - block) - THREAD : -TILE;
        real sums[COMPONENTS][BODIES], zero_if_finite = 0;
        CLEAR_SUMS;
#if MUTUAL
        // Far bodies underflow the quick terms, and two at one point spoil them.
        const int steps = is_diagonal ? HALF_ROUND : GROUP;
        bool needs_care;
        VOTE_FOR_CARE(COMPONENTS == 3 && is_far);
        if (!needs_care) GO_ROUND(UNROLL, false)
        EACH(b, BODIES) zero_if_finite += 0 * sums[0][b];
        VOTE_FOR_CARE(zero_if_finite != 0);
        if (needs_care) GO_ROUND(1, true)

        // Half a round leaves out a thread's own bodies, and those of the few threads opposite.
#pragma unroll 1
        for (int step = steps + 1; step <= GROUP - steps; ++step)
            EACH(k, SOURCES) PULL_GUARDED(SOURCE_AT(step == GROUP - steps ? 0 : step))
        for (int j = THREAD; j < length; j += GROUP) {
            const real felt[3] = {back[j].x, back[j].y, back[j].z};
            EACH(c, COMPONENTS) reactions[(row * COMPONENTS + c) * count + start + j] =
                (COMPONENTS == 3 ? -scale : scale) * felt[c];
        }
        // The slices are short enough to need no compensation.
        EACH(b, BODIES) EACH(c, COMPONENTS) totals[c][b].value += sums[c][b];
#else
#pragma unroll UNROLL
        for (int j = 0; j < (is_diagonal ? 0 : length); ++j) {
            const real4 source = tile[j];
            EACH(b, BODIES)
                EACH(c, COMPONENTS) sums[c][b] += term(source.w, TO(source), c, false, false);
        }

        // A guard costs a quarter more, so it runs only on the diagonal, and where two bodies at
        // one point have spoilt the unguarded sums.
        EACH(b, BODIES) zero_if_finite += 0 * sums[0][b];
        if (is_diagonal || zero_if_finite != 0) {
            CLEAR_SUMS;
#pragma unroll 2
            for (int j = 0; j < length; ++j) PULL_GUARDED(j)
        }
        EACH(b, BODIES) EACH(c, COMPONENTS) totals[c][b] = plus(totals[c][b], sums[c][b]);
#endif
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
// A thread waits for memory once in 16 rows.
FUNCTION Sum plus_rows(Sum sum, GLOBAL const real* column, int rows, Index stride) {
#pragma unroll 1
    for (int start = 0; start < rows; start += 16) {
        real terms[16];
        EACH(k, 16) terms[k] = start + k < rows ? column[(start + k) * stride] : 0;
        EACH(k, 8) terms[k] = terms[2 * k] + terms[2 * k + 1];
        EACH(k, 4) terms[k] = terms[2 * k] + terms[2 * k + 1];
        sum = plus(sum, (terms[0] + terms[1]) + (terms[2] + terms[3]));
    }
    return sum;
}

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
    const int row = block ? (int)((LESSER(i, end - 1) - first) / block) : 0;
    if (block) sum = plus_rows(sum, reactions + c * count + i, row + 1, components * count);
    if (i >= end) {
        pending[c * count + i] = sum;
        return;
    }
    const Index sources = block ? count - first - row * block : count;
    const int slices = (int)((sources + slice_length - 1) / slice_length);
    sum = plus_rows(sum, parts + c * targets + i - first, slices, components * targets);
    out[out_offset + (i - first) * out_stride + c * component_stride] = sum.value;
}
)";

using nbody::Tiling;

/// `components` is 3 for accelerations and 1 for potentials.
inline KernelSource direct_sum_source(std::string_view dialect, DType dtype, Index components,
                                      const Tiling& tiling) {
    // UNROLL is a constant, since not every compiler expands macros in a pragma.
    return {message("{}#define COMPONENTS {}\n#define MUTUAL {}\n#define BODIES {}\n"
                    "#define SOURCES {}\nenum { UNROLL = {}, HALF_ROUND = {} };\n"
                    "#define QUICK_EXTENT {}\n{}{}{}",
                    prelude(dialect, dtype, tiling.group_size, tiling.groups_per_unit), components,
                    int{tiling.is_mutual}, tiling.bodies, tiling.sources, tiling.unroll,
                    tiling.half_round(),
                    dtype == f32 ? message("{}f", nbody::quick_extent<float>)
                                 : to_text(nbody::quick_extent<double>),
                    compensated_sum_text, pair_text, direct_sum_text),
            "direct_sum"};
}

inline KernelSource add_parts_source(std::string_view dialect, DType dtype,
                                     std::uint32_t group_size) {
    return {message("{}{}{}", prelude(dialect, dtype, group_size), compensated_sum_text,
                    add_parts_text),
            "add_parts"};
}

} // namespace quern::tiled
