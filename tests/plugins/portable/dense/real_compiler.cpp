#include "plugins/cuda/real_compiler.hpp"
#include "plugins/cuda/stand_in/stand_in.hpp"
#include "plugins/portable/dense/cases.hpp"
#include "plugins/portable/dense/gpu_provider.hpp"
#include "support/skip.hpp"

#include "dense/kernels/dot_products.hpp"
#include "dense/kernels/staged_product.hpp"

namespace quern::testing {
namespace {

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
            INFO(message("{} in {}, form {}", portable::name_of(tiling), dtype, i));
            check_no_spills(source, is_dots ? "quern_matmul_dots" : "quern_matmul_stages");
        }
}

} // namespace

TEST_CASE("the real NVRTC compiles the products for sm_80 and sm_90 without spills") {
    SKIP_UNLESS(has_nvrtc, "the toolkit has no NVRTC");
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
