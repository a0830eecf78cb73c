#include "plugins/cuda/opened_gpu.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

using namespace quern;
using namespace quern::testing;
using Catch::Contains;

TEST_CASE_METHOD(OpenedGpu, "a launch reaches every thread of a 3-dimensional grid once") {
    void* counts = buffer(std::vector<int>(720));
    const short step = 3;
    launch(R"((int* counts, short step) {
        const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
        counts[((block * blockDim.z + threadIdx.z) * blockDim.y + threadIdx.y) * blockDim.x +
               threadIdx.x] += step;
    })",
           {{2, 3, 4}, {5, 3, 2}}, {bind_memory(counts), bind_value(step)});
    CHECK(read<int>(counts, 720) == std::vector<int>(720, 3));
}

TEST_CASE_METHOD(OpenedGpu, "shuffles and shared memory and atomics add up a vector") {
    std::vector<double> values(3072);
    std::iota(values.begin(), values.end(), 1);
    void* total = buffer<double>({0});
    launch(R"((const double* x, double* total) {
        __shared__ double of_warp[32];
        double sum = x[blockIdx.x * blockDim.x + threadIdx.x];
        for (int gap = 16; gap > 0; gap /= 2) sum += __shfl_down_sync(~0u, sum, gap);
        if (threadIdx.x % warpSize == 0) of_warp[threadIdx.x / warpSize] = sum;
        __syncthreads();
        if (threadIdx.x >= warpSize) return;
        sum = of_warp[threadIdx.x];
        for (int bit = 1; bit < 32; bit *= 2) sum += __shfl_xor_sync(~0u, sum, bit);
        if (threadIdx.x == 7) atomicAdd(total, sum);
    })",
           linear_grid(3, 1024), {bind_memory(buffer(values)), bind_memory(total)});
    CHECK(read<double>(total, 1)[0] == 3072.0 * 3073 / 2);
}

TEST_CASE_METHOD(OpenedGpu, "votes and narrow shuffles see the right lanes") {
    void* out = buffer(std::vector<unsigned>(160));
    launch(R"((uint4* out) {
        const unsigned i = threadIdx.x, mask = i < 32 ? ~0u : 0xff;
        out[i].x = __ballot_sync(mask, i % 2);
        out[i].y = __shfl_sync(mask, i, 1, 8);
        out[i].z = __shfl_up_sync(mask, i, 3, 8);
        out[i].w = __syncthreads_count(i % 4 == 0);
    })",
           linear_grid(1, 40), {bind_memory(out)});
    std::vector<unsigned> expected;
    for (unsigned i = 0; i < 40; ++i)
        expected.insert(expected.end(),
                        {i < 32 ? 0xaaaaaaaa : 0xaa, i / 8 * 8 + 1, i % 8 < 3 ? i : i - 3, 10});
    CHECK(read<unsigned>(out, 160) == expected);
}

TEST_CASE_METHOD(OpenedGpu, "kernels have the maths library without a header") {
    void* x = buffer<double>({0.3, 0.3, 0.3, 2.3});
    launch(R"((double* x) {
        x[0] = erf(x[0]);
        x[1] = sizeof(exp(float(x[1]))) * rsqrt(x[1]);
        x[2] = max(atan2(x[2], 2.0), 0.0);
        x[3] = cospi(x[3]);
    })",
           linear_grid(1, 1), {bind_memory(x)});
    CHECK_THAT(read<double>(x, 4),
               Catch::Approx(std::vector{std::erf(0.3), 4 / std::sqrt(0.3), std::atan2(0.3, 2.0),
                                         std::cos(2.3 * std::numbers::pi)})
                   .epsilon(1e-14));
}

TEST_CASE_METHOD(OpenedGpu, "a kernel that does not compile gives the compiler's log") {
    CHECK_THROWS_WITH(launch("() { no_such_name = 1; }", linear_grid(1, 1), {}),
                      Contains("no_such_name"));
    CHECK_THROWS_WITH(context->compile("__global__ void mangled() {}", "mangled"),
                      Contains("extern \"C\""));
}

TEST_CASE_METHOD(OpenedGpu, "a launch that does not fit is refused before the driver sees it") {
    const auto kernel = context->compile("extern \"C\" __global__ void f(int) {}", "f");
    const auto attempt = [&](const Grid& grid, const std::vector<Binding>& bindings) {
        context->launch(queue, kernel, grid, bindings);
    };
    const int narrow = 0;
    const double wide = 0;
    CHECK_THROWS_WITH(attempt({{1, 65536, 1}, {1, 1, 1}}, {bind_value(narrow)}), Contains("65535"));
    CHECK_THROWS_AS(attempt(linear_grid((1ULL << 32) + 1, 1), {bind_value(narrow)}),
                    InvalidArgument);
    CHECK_THROWS_WITH(attempt({{1, 1, 1}, {64, 32, 1}}, {bind_value(narrow)}), Contains("1024"));
    CHECK_THROWS_WITH(attempt(linear_grid(1, 1), {}), Contains("takes 1 arguments"));
    CHECK_THROWS_WITH(attempt(linear_grid(1, 1), {bind_value(wide)}), Contains("4 bytes, not 8"));
    CHECK_NOTHROW(attempt(linear_grid(70'000, 1), {bind_value(narrow)}));
}

TEST_CASE("a device that is newer than the toolkit gets PTX") {
    const ScopedVariable architecture("CUDA_STAND_IN_ARCHITECTURE", "120");
    OpenedGpu gpu;
    void* x = gpu.buffer<int>({1});
    gpu.launch("(int* x) { *x += 41; }", linear_grid(1, 1), {bind_memory(x)});
    CHECK(gpu.read<int>(x, 1)[0] == 42);
}
