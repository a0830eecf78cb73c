// Device functions for the instructions that CUDA has from sm_80. Another compiler than NVIDIA's
// must bring its own. `Offset` counts elements of shared memory. It goes into the instruction,
// because NVRTC would compute each address anew.
#pragma once

namespace quern::kernel::ir {

/// Only a copy of 16 bytes can pass the first-level cache by.
inline constexpr const char* cuda_copies = R"cuda(#ifdef __CUDA_ARCH__
template <int Bytes, int Offset, class T> __device__ inline void begin_copy(T* target, const T* source) {
    const uint at = (uint)__cvta_generic_to_shared(target);
    if (Bytes == 16)
        asm volatile("cp.async.cg.shared.global.L2::128B [%0+%1], [%2], 16;"
            ::"r"(at), "n"(Offset * (int)sizeof(T)), "l"(source));
    else
        asm volatile("cp.async.ca.shared.global [%0+%1], [%2], %3;"
            ::"r"(at), "n"(Offset * (int)sizeof(T)), "l"(source), "n"(Bytes));
}
template <int Pending> __device__ inline void await_copies() {
    asm volatile("cp.async.commit_group; cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}
#endif)cuda";

/// Each eight threads name the rows of an 8 x 8 block, in the order in which mma takes the blocks.
inline constexpr const char* cuda_factor_loads = R"cuda(#ifdef __CUDA_ARCH__
template <bool IsRight, bool IsColumnMajor, int Offset>
__device__ inline Line<uint, 4> load_factor(const ushort* first, int stride) {
    const int low = threadIdx.x & 8, high = threadIdx.x >> 1 & 8;
    const int row = (threadIdx.x & 7) + (IsColumnMajor ? high : low);
    const int column = IsColumnMajor ? low : high;
    const uint at = (uint)__cvta_generic_to_shared(first) + 2 * (row * stride + column);
    Line<uint, 4> f;
    if (IsRight == IsColumnMajor)
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4+%5];"
            : "=r"(f.at[0]), "=r"(f.at[1]), "=r"(f.at[2]), "=r"(f.at[3]) : "r"(at), "n"(2 * Offset) : "memory");
    else
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4+%5];"
            : "=r"(f.at[0]), "=r"(f.at[1]), "=r"(f.at[2]), "=r"(f.at[3]) : "r"(at), "n"(2 * Offset) : "memory");
    return f;
}
#endif)cuda";

/// One mma makes 16 x 8 sums.
inline constexpr const char* cuda_matrix_products = R"cuda(#ifdef __CUDA_ARCH__
#define QUERN_MMA(type, i) \
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32." type "." type ".f32 " \
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
        : "+f"(c.at[4 * i]), "+f"(c.at[4 * i + 1]), "+f"(c.at[4 * i + 2]), "+f"(c.at[4 * i + 3]) \
        : "r"(a.at[0]), "r"(a.at[1]), "r"(a.at[2]), "r"(a.at[3]), "r"(b.at[2 * i]), "r"(b.at[2 * i + 1]))
template <bool IsBfloat>
__device__ inline Line<float, 8> multiply_factors(Line<uint, 4> a, Line<uint, 4> b, Line<float, 8> c) {
    if (IsBfloat) {
        QUERN_MMA("bf16", 0);
        QUERN_MMA("bf16", 1);
    } else {
        QUERN_MMA("f16", 0);
        QUERN_MMA("f16", 1);
    }
    return c;
}
#endif)cuda";

} // namespace quern::kernel::ir
