#include "plugins/cuda/real_compiler.hpp"
#include "plugins/cuda/stand_in/stand_in.hpp"
#include "support/skip.hpp"
#include "support/temporary_folder.hpp"

#include "tiled/kernels.hpp"

#include <quern/dense.hpp>

using namespace quern;
using namespace quern::testing;
using Catch::Contains;

TEST_CASE("the real NVRTC compiles the tiled kernels for sm_80 and sm_90") {
    SKIP_UNLESS(has_nvrtc, "the toolkit has no NVRTC");
    for (const auto& [source, entry] : tiled::gpu_kernel_sources("cuda"))
        require_cubins(source, entry);
}

TEST_CASE("the real NVRTC compiles the kernels of cublas for sm_80 and sm_90") {
    SKIP_UNLESS(has_nvrtc && std::filesystem::exists(QUERN_BUILD_DIR "/lib/quern/cublas.so"),
                "the toolkit has no NVRTC or no cuBLAS");
    const CudaStandIn stand_in;
    const TemporaryFolder empty;
    const ScopedVariable cache("QUERN_CACHE_DIR", empty.path());
    const auto device = CudaStandIn::runtime({"cuda", "cublas"}).device("cuda:0");
    const TemporaryFolder sources;
    const ScopedVariable folder("CUDA_STAND_IN_SOURCES", sources.path());
    for (const auto dtype : {f32, f64, c64, c128, f16, bf16})
        dense::matmul(Tensor::empty({1, 0}, dtype, device), Tensor::empty({0, 1}, dtype, device));
    int count = 0;
    for (const auto& file : std::filesystem::directory_iterator(sources.path())) {
        std::ostringstream source;
        source << std::ifstream(file.path()).rdbuf();
        if (source.str().find("void blend(") == std::string::npos) continue;
        require_cubins(source.str(), "blend");
        ++count;
    }
    CHECK(count == 6);
}

TEST_CASE("a cubin tells whether its kernel has a stack frame") {
    SKIP_UNLESS(has_nvrtc, "the toolkit has no NVRTC");
    const std::string head = "extern \"C\" __global__ void f(int* x) { int a[100]; ";
    const std::string fill = "for (int i = 0; i < 100; ++i) a[i] = x[i]; ";
    check_no_spills(head + fill + "*x = a[5]; }", "f");
    for (const auto& cubin : require_cubins(head + fill + "*x = a[*x]; }", "f"))
        CHECK(stack_bytes(cubin) == 400);
}

TEST_CASE("the real NVRTC gives PTX for a later device and a log for an error") {
    SKIP_UNLESS(has_nvrtc, "the toolkit has no NVRTC");
    const std::string source = "extern \"C\" __global__ void f(float* x) { *x = 1 / sqrtf(*x); }";
    CHECK_THAT(real_compiler().compile(source, "f", 990),
               Contains(".entry f") && Contains("sqrt.rn.f32") && !Contains("ftz"));
    CHECK_THROWS_WITH(real_compiler().compile(source, "f", 20), Contains("sm_20"));
    CHECK_THROWS_WITH(real_compiler().compile("\nint x = y;", "f", 90), Contains("f.cu(2)"));
}
