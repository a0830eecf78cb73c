#pragma once

#include <quern/dense/matmul_layout.hpp>

namespace quern::cuda {

/// A number, or where the kernel finds one on the device.
struct Coefficient {
    std::complex<double> value;
    const void* address = nullptr;
    std::int32_t is_double = 0;
    std::int32_t is_complex = 0;

    /// The call's scalar input, or 1. It waits for the device only for an integer, f16 or bf16 that
    /// lies there.
    static Coefficient of(const Call& call, std::size_t input);
};

/// A batch of matrices on the device.
struct Matrices {
    void* first;
    DType dtype;
    const dense::MatrixLayout& layout;
};

/// What cuBLAS leaves undone, for any strides: target = alpha·source + beta·target, conjugating
/// the source if its layout says so. What a zero multiplies is not read.
struct Blend {
    const Shape& batch;
    Index rows;
    Index columns;
    Matrices target;
    Matrices source;
    Coefficient alpha{1.0};
    Coefficient beta{};
};

/// Compiled at the first call; the host remembers it. The source has the target's type, or f32 for
/// a target of 16 bits.
KernelHandle blend_kernel(LentContext context, DType target, DType source);

/// Queues it. There is at least one element. A batch axis along which the target does not move is
/// walked once.
void run_blend(const Call& call, const Blend& blend);

} // namespace quern::cuda
