#include "plugins/portable/dense/cases.hpp"
#include "support/kernel_device.hpp"
#include "support/skip.hpp"
#include "support/temporary_folder.hpp"

#include <quern/dense.hpp>
#include <quern/tuning.hpp>

namespace quern::testing {
namespace {

void check_variants(const Device& device, const std::vector<Case>& cases) {
    for (const auto& each : cases) {
        const auto variants = device.runtime().variants(
            {"dense.matmul", device, each.inputs, each.attributes}, "portable");
        CHECK(!variants.empty());
        for (const auto& variant : variants) check_case(device, "portable:" + variant, each);
    }
}

} // namespace

TEST_CASE("each variant of the f32 product is right on every device") {
    ON_EVERY_DEVICE();
    check_variants(device, matmul_cases(device, f32, {"whole lines"}));
}

TEST_CASE("each variant of the product passes every case in every type on every device") {
    SKIP_UNLESS(is_full_test(), "there are hundreds of kernels; scripts/test --full runs this");
    ON_EVERY_DEVICE();
    for (const auto dtype : {f32, f64, c64, c128, f16, bf16})
        check_variants(device, matmul_cases(device, dtype));
}

TEST_CASE("the untuned product takes 16-bit and complex numbers and slices on every device") {
    ON_EVERY_DEVICE();
    for (const auto& [dtype, name] : {std::pair{f16, "whole lines"},
                                      {c64, "whole lines, both adjoint"},
                                      {f32, "few tiles, long inner axis"},
                                      {f32, "k = 0 scales C"}})
        check_case(device, "portable", matmul_cases(device, dtype, {name})[0]);
}

TEST_CASE("whole lines that begin at an odd element or run backwards are multiplied exactly") {
    ON_EVERY_DEVICE();
    constexpr Index n = 24;
    std::vector<float> digits(n * n + 1);
    for (std::size_t i = 0; i < digits.size(); ++i) digits[i] = static_cast<float>(i % 7);
    const auto all = Tensor::from(digits, {n * n + 1}, device).astype(f16);
    const auto shifted = all.as_strided({n, n}, {n, 1}, 1);
    const auto upturned = all.as_strided({n, n}, {-n, 1}, (n - 1) * n);
    std::vector<float> expected(n * n);
    for (Index i = 0; i < n; ++i)
        for (Index j = 0; j < n; ++j)
            for (Index k = 0; k < n; ++k)
                expected[i * n + j] += digits[1 + i * n + k] * digits[(n - 1 - k) * n + j];

    for (const Index offset : {0, 1}) {
        const auto x = zeros({n * n + 1}, f16, device).as_strided({n, n}, {n, 1}, offset);
        dense::matmul_into(x, shifted, upturned, {}, 0.0, {.provider = "portable"});
        CHECK(x.to_vector<float>() == expected);
    }
}

TEST_CASE("axpy passes its cases on every device") {
    ON_EVERY_DEVICE();
    for (const auto dtype : is_full_test() ? std::vector{f32, f64, c64, c128} : std::vector{f32})
        for (const auto& each : device.runtime().operation("dense.axpy").cases(dtype))
            check_case(device, "portable", each, "dense.axpy");
}

TEST_CASE("other sizes and strides and scalars need no other kernel") {
    const TemporaryFolder folder;
    const auto device =
        Runtime({.kernel_mode = KernelMode::interpreted, .kernel_dump_directory = folder.path()})
            .host();
    const auto kernels_after = [&](Index size, SampleLayout layout) {
        const Sample matrix{f32, {size, size}, layout};
        check_case(device, "portable",
                   {"square", {matrix, matrix, matrix, Sample::scalar(2), {f32, {}}}});
        return std::ranges::distance(std::filesystem::directory_iterator(folder.path()));
    };
    const auto count = kernels_after(20, SampleLayout::row_major);
    CHECK(count == 2);
    CHECK(kernels_after(21, SampleLayout::column_major) == count);
    CHECK(kernels_after(47, SampleLayout::scattered) == count);
}

} // namespace quern::testing
