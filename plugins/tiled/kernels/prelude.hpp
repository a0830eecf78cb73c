// The few words in which CUDA C++ and OpenCL C differ, so that each kernel is written once.
#pragma once

#include <quern/dtype.hpp>

namespace quern::tiled {

/// What Context::compile takes.
struct KernelSource {
    std::string text;
    std::string entry;
};

inline constexpr std::string_view cuda_prelude = R"(
typedef long long Index;
struct alignas(16) real4 { real x, y, z, w; };
#define KERNEL extern "C" __global__ void __launch_bounds__(GROUP GROUPS_PER_UNIT)
#define FUNCTION __device__ __forceinline__
#define GLOBAL
#define SHARED __shared__
#define THREAD ((int)threadIdx.x)
#define GROUP_INDEX ((Index)blockIdx.x)
#define BARRIER __syncthreads()
#define ATOMIC_OR atomicOr

// One instruction. rsqrt() spends more on subnormal arguments, and in f64 on a branch.
#define RSQRT_IS_ROUGH (REAL_BITS == 64)
FUNCTION real quick_rsqrt(real x) {
#if !defined(__CUDA_ARCH__)
    x = 1 / __builtin_sqrt(x);
#elif REAL_BITS == 32
    asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
#else
    asm("rsqrt.approx.ftz.f64 %0, %0;" : "+d"(x));
#endif
    return x;
}
)";

inline constexpr std::string_view opencl_prelude = R"(
#pragma clang diagnostic ignored "-Wpass-failed" // Unrolling is only a hint.
typedef long Index;
typedef real real4 __attribute__((ext_vector_type(4)));
#define KERNEL __kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL __global
#define SHARED __local
#define THREAD ((int)get_local_id(0))
#define GROUP_INDEX ((Index)get_group_id(0))
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define ATOMIC_OR atomic_or

#define RSQRT_IS_ROUGH 0
#define quick_rsqrt rsqrt
)";

/// Opens a kernel whose `real` is the real type of `dtype`, and whose groups have GROUP threads.
inline std::string prelude(std::string_view dialect, DType dtype, std::uint32_t group_size,
                           int groups_per_unit = 0) {
    const bool is_opencl = dialect == "opencl";
    const bool is_wide = dtype.real() == f64;
    return message("{}typedef {} real;\n#define REAL_BITS {}\n#define GROUP {}\n"
                   "#define LESSER(a, b) ((a) < (b) ? (a) : (b))\n#define GROUPS_PER_UNIT {}\n{}",
                   is_opencl && is_wide ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" : "",
                   is_wide ? "double" : "float", is_wide ? 64 : 32, group_size,
                   groups_per_unit > 0 ? message(", {}", groups_per_unit) : "",
                   is_opencl ? opencl_prelude : cuda_prelude);
}

} // namespace quern::tiled
