#include "plugins/cuda/stand_in/stand_in.hpp"
#include "plugins/portable/dense/cases.hpp"
#include "plugins/portable/dense/gpu_provider.hpp"
#include "support/skip.hpp"

#include "cuda/compiler.hpp"
#include "dense/kernels/dot_products.hpp"
#include "dense/kernels/staged_product.hpp"

#include <elf.h>

namespace quern::testing {
namespace {

/// The bytes of stack that a cubin's one kernel takes, which is where registers spill to. The
/// section .nv.info is a list of (format, attribute, size) and then that many bytes if the format
/// is 4. Attribute 0x11 holds a symbol and the size of its frame.
std::optional<std::uint32_t> stack_bytes(const std::string& cubin) {
    const auto read = [&]<class T>(std::size_t at, T value) {
        std::memcpy(&value, cubin.data() + at, sizeof value);
        return value;
    };
    const auto header = read(0, Elf64_Ehdr{});
    const auto section = [&](std::size_t i) {
        return read(header.e_shoff + i * header.e_shentsize, Elf64_Shdr{});
    };
    for (std::size_t i = 0; i < header.e_shnum; ++i) {
        const auto info = section(i);
        if (&cubin[section(header.e_shstrndx).sh_offset + info.sh_name] != std::string(".nv.info"))
            continue;
        for (auto at = info.sh_offset; at < info.sh_offset + info.sh_size;
             at += 4 + (cubin[at] == 4 ? read(at + 2, std::uint16_t{}) : 0))
            if (cubin[at + 1] == 0x11) return read(at + 8, std::uint32_t{});
    }
    return std::nullopt;
}

cuda::Compiler nvrtc() { return cuda::Compiler({"NVRTC", {REAL_NVRTC}, "install it"}); }

template <class T> void check_spills(const Device& device, DType dtype) {
    using namespace dense::kernels;
    const FactorForm along_k{.runs_along_k = true, .is_lined = true};
    const FactorForm across_k{.is_lined = true};
    std::vector<ProductForm> forms{{along_k, across_k, true}};
    auto tilings = gpu_tilings(dtype);
    if (is_full_test())
        forms.insert(forms.end(),
                     {{{false, true, true}, along_k, true, true}, {along_k, {true, true}}, {}});
    else
        tilings.resize(1);
    for (const auto& tiling : tilings)
        for (std::size_t i = 0; i < forms.size(); ++i) {
            auto form = forms[i];
            if (tiling.scheme == Scheme::matrices) form.a.is_lined = form.b.is_lined = true;
            const bool is_dots = tiling.scheme == Scheme::dots;
            const auto source =
                (is_dots ? dot_products<T> : staged_product<T>)(tiling, form).source(device);
            CHECK((source.find("mma.sync") != std::string::npos) ==
                  (tiling.scheme == Scheme::matrices));
            for (const int architecture : {80, 90}) {
                INFO(message("{} in {}, form {}, sm_{}", portable::name_of(tiling), dtype, i,
                             architecture));
                CHECK(stack_bytes(nvrtc().compile(source, "product", architecture)).value_or(1) ==
                      0);
            }
        }
}

} // namespace

TEST_CASE("the real NVRTC compiles the products for sm_80 and sm_90 without spills") {
    SKIP_UNLESS(std::filesystem::exists(REAL_NVRTC), "the toolkit has no NVRTC");
    const std::string with_stack = R"(extern "C" __global__ void f(int* x) {
        int own[100]; for (int i = 0; i < 100; ++i) own[i] = x[i]; *x = own[*x]; })";
    REQUIRE(stack_bytes(nvrtc().compile(with_stack, "f", 90)) == 400);

    const CudaStandIn stand_in;
    const auto device = CudaStandIn::runtime({"cuda"}).device("cuda:0");
    check_spills<float>(device, f32);
    check_spills<kernel::half>(device, f16);
    if (!is_full_test()) return;
    check_spills<kernel::bfloat>(device, bf16);
    check_spills<double>(device, f64);
    check_spills<std::complex<float>>(device, c64);
    check_spills<std::complex<double>>(device, c128);
}

} // namespace quern::testing
