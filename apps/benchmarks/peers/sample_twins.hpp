// The samples as one would write them in CUDA C and OpenCL C. Groups have 256 threads. `gelu` takes
// a line in each thread, and `sum` adds 16,384 elements in each group, in pairs.
#pragma once

#include <quern/message.hpp>

namespace quern::benchmarks {

inline constexpr std::uint32_t twin_group_size = 256;
inline constexpr int twin_chunk = 16'384;

inline constexpr std::string_view cuda_twins = R"(
__device__ float gelu_of(float x) { return 0.5f * x * (1 + erff(x * 0.70710678f)); }

extern "C" __global__ void gelu(const float4* __restrict__ x, float4* __restrict__ y, int count) {
    const int i = blockIdx.x * 256 + threadIdx.x;
    if (i >= count / 4) return;
    const float4 v = x[i];
    y[i] = make_float4(gelu_of(v.x), gelu_of(v.y), gelu_of(v.z), gelu_of(v.w));
}

__device__ float warp_sum(float x) {
    for (int gap = 16; gap > 0; gap /= 2) x += __shfl_xor_sync(~0u, x, gap);
    return x;
}

extern "C" __global__ void sum(const float* __restrict__ x, float* __restrict__ sums, int count) {
    __shared__ float parts[8];
    const int start = blockIdx.x * 16384, thread = threadIdx.x;
    float share = 0;
    if (start + 16384 <= count) {
#pragma unroll
        for (int k = 0; k < 16; ++k) {
            const float4 v = ((const float4*)(x + start))[k * 256 + thread];
            share += (v.x + v.y) + (v.z + v.w);
        }
    } else {
        for (int i = start + thread; i < count; i += 256) share += x[i];
    }
    share = warp_sum(share);
    if (thread % 32 == 0) parts[thread / 32] = share;
    __syncthreads();
    if (thread < 32) share = warp_sum(thread < 8 ? parts[thread] : 0);
    if (thread == 0) sums[blockIdx.x] = share;
}
)";

inline constexpr std::string_view opencl_twins = R"(
__kernel void gelu(__global const line* restrict x, __global line* restrict y, int count) {
    const int i = get_global_id(0);
    if (i < count / WIDTH) y[i] = 0.5f * x[i] * (1 + erf(x[i] * 0.70710678f));
}

__kernel void sum(__global const float* restrict x, __global float* restrict sums, int count) {
    __local float parts[256];
    const int start = get_group_id(0) * 16384, thread = get_local_id(0);
    float share = 0;
    if (start + 16384 <= count) {
        union { line whole; float lanes[WIDTH]; } total = {(line)(0)};
#pragma unroll
        for (int k = 0; k < 64 / WIDTH; ++k)
            total.whole += ((__global const line*)(x + start))[k * 256 + thread];
#pragma unroll
        for (int lane = 0; lane < WIDTH; ++lane) share += total.lanes[lane];
    } else {
        for (int i = start + thread; i < count; i += 256) share += x[i];
    }
    parts[thread] = share;
    for (int gap = 128; gap > 0; gap /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (thread < gap) parts[thread] += parts[thread + gap];
    }
    if (thread == 0) sums[get_group_id(0)] = parts[0];
}
)";

/// CUDA's lines have the width 4.
inline std::string twins_source(std::string_view dialect, int width) {
    if (dialect == "cuda") return std::string(cuda_twins);
    return message("#define WIDTH {}\ntypedef float{} line;\n{}", width, width, opencl_twins);
}

} // namespace quern::benchmarks
