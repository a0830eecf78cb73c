#pragma once

#include "tiled/kernels/prelude.hpp"

#include <quern/shape.hpp>

namespace quern::tiled {

/// The kernel's `Axes`. The axis that varies fastest comes first.
struct AxpyAxes {
    Index rank = 0;
    std::array<Index, QUERN_MAX_RANK> extent{};
    std::array<Index, QUERN_MAX_RANK> x_stride{};
    std::array<Index, QUERN_MAX_RANK> y_stride{};
};

inline constexpr std::string_view axpy_text = R"(
typedef struct { Index rank, extent[MAX_RANK], x_stride[MAX_RANK], y_stride[MAX_RANK]; } Axes;

// A thread takes one element. Alpha is read from `alphas` unless its offset is negative.
KERNEL axpy(GLOBAL const real* x, Index x_offset, GLOBAL real* y, Index y_offset, Axes axes,
            Index first, Index end, real alpha_real, real alpha_imaginary,
            GLOBAL const real* alphas, Index alpha_offset) {
    Index rest = first + GROUP_INDEX * GROUP + THREAD;
    if (rest >= end) return;
    int axis = 0;
    for (; axis + 1 < axes.rank; rest /= axes.extent[axis++]) {
        x_offset += rest % axes.extent[axis] * axes.x_stride[axis];
        y_offset += rest % axes.extent[axis] * axes.y_stride[axis];
    }
    x += PARTS * (x_offset + rest * axes.x_stride[axis]);
    y += PARTS * (y_offset + rest * axes.y_stride[axis]);

    if (alpha_offset >= 0) alpha_real = alphas[PARTS * alpha_offset];
    if (PARTS == 1) {
        y[0] += alpha_real * x[0];
        return;
    }
    if (alpha_offset >= 0) alpha_imaginary = alphas[PARTS * alpha_offset + 1];
    const real x_real = x[0], x_imaginary = x[1];
    y[0] += alpha_real * x_real - alpha_imaginary * x_imaginary;
    y[1] += alpha_real * x_imaginary + alpha_imaginary * x_real;
}
)";

inline KernelSource axpy_source(std::string_view dialect, DType dtype, std::uint32_t group_size) {
    return {message("{}#define PARTS {}\n#define MAX_RANK {}\n{}",
                    prelude(dialect, dtype, group_size), dtype.is_complex() ? 2 : 1,
                    int{QUERN_MAX_RANK}, axpy_text),
            "axpy"};
}

} // namespace quern::tiled
