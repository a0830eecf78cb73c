// The reference, against results worked by hand and identities. It shares its index arithmetic with
// the other providers, so the conformance cases cannot show a mistake there.
#include <quern/quern.hpp>
#include <quern/run_case.hpp>

#include <catch2/catch.hpp>
#include <random>

namespace quern::testing {
namespace {

using Complex = std::complex<double>;
using Complexes = std::vector<Complex>;

const CallOptions on_reference{.provider = "reference"};

} // namespace

TEST_CASE("the product takes each form of its factors") {
    using enum dense::Form;
    using namespace std::complex_literals;
    const auto a = Tensor::from<Complex>({1, 2i, 3, 4}, {2, 2});
    const auto b = Tensor::from<Complex>({5, 6, 1i, 0}, {2, 2});
    const auto product = [&](dense::Form of_a, dense::Form of_b) {
        return dense::matmul(a, b, {of_a, of_b}, on_reference).to_vector<Complex>();
    };
    CHECK(product(plain, plain) == Complexes{3, 6, 15. + 4i, 18});
    CHECK(product(transposed, plain) == Complexes{5. + 3i, 6, 14i, 12i});
    CHECK(product(adjoint, plain) == Complexes{5. + 3i, 6, -6i, -12i});
    CHECK(product(plain, conjugated) == Complexes{7, 6, 15. - 4i, 18});
    CHECK(product(plain, adjoint) == Complexes{5. + 12i, -1i, 39, -3i});

    const auto c = ones({2, 2}, c128);
    dense::matmul_into(c, a, b, {.alpha = 1i}, 2.0, on_reference);
    CHECK(c.to_vector<Complex>() == Complexes{2. + 3i, 2. + 6i, -2. + 15i, 2. + 18i});
}

TEST_CASE("the product of f16 or bf16 is rounded only at the end") {
    const auto dtype = GENERATE(f16, bf16);
    // In 16 bits, a running sum of ones stops at 2048 or 256, and 384 * 384 overflows f16.
    const auto many = ones({4096}, dtype);
    CHECK(dense::matmul(many, many, {}, on_reference).item<double>() == 4096);
    const auto large = full({1}, 384.0, dtype);
    CHECK(dense::matmul(large, large, {.alpha = full({}, 0.25, dtype)}, on_reference)
              .item<double>() == 36864);
}

TEST_CASE("a vector factor drops its axis") {
    const auto a = Tensor::from<double>({1, 2, 3, 4, 5, 6}, {2, 3});
    const auto x = Tensor::from<double>({1, 0, -1}, {3});
    CHECK(dense::matmul(a, x).shape() == Shape{2});
    CHECK(dense::matmul(a, x).to_vector<double>() == std::vector<double>{-2, -2});
    CHECK(dense::matmul(x, a.transpose()).to_vector<double>() == std::vector<double>{-2, -2});
    CHECK(dense::matmul(x, x).shape().empty());
    CHECK(dense::matmul(x, x).item<double>() == 2);
}

TEST_CASE("random broadcast batches match a plain loop on the reference and the best provider") {
    std::mt19937 engine(11);
    const auto up_to = [&](unsigned most) { return static_cast<Index>(1 + engine() % most); };
    for (int trial = 0; trial < 100; ++trial) {
        const std::array<Index, 5> sizes{up_to(3), up_to(3), up_to(4), up_to(4), up_to(4)};
        const auto [p, q, m, k, n] = sizes;
        const auto integers = [&](Index rows, Index columns) {
            const Shape shape{engine() % 3 ? sizes[0] : 1, engine() % 3 ? sizes[1] : 1, rows,
                              columns};
            Sample sample{f64, shape, static_cast<SampleLayout>(engine() % 4)};
            for (int i = 0; i < 31; ++i) sample.values.push_back(static_cast<double>(up_to(9)));
            return make_sample(sample, default_device(), 0).tensor();
        };
        const auto a = integers(m, k);
        const auto b = integers(k, n);
        const auto at = [](const Tensor& t, Index i, Index j, Index row, Index column) {
            const auto& s = t.strides();
            return t.data<double>()[i % t.shape()[0] * s[0] + j % t.shape()[1] * s[1] + row * s[2] +
                                    column * s[3]];
        };
        std::vector<double> expected;
        for (Index i = 0; i < std::max(a.shape()[0], b.shape()[0]); ++i)
            for (Index j = 0; j < std::max(a.shape()[1], b.shape()[1]); ++j)
                for (Index cell = 0; cell < m * n; ++cell) {
                    double& sum = expected.emplace_back();
                    for (Index r = 0; r < k; ++r)
                        sum += at(a, i, j, cell / n, r) * at(b, i, j, r, cell % n);
                }
        CAPTURE(p, q, m, k, n);
        REQUIRE(dense::matmul(a, b, {}, on_reference).to_vector<double>() == expected);
        REQUIRE(dense::matmul(a, b).to_vector<double>() == expected);
    }
}

} // namespace quern::testing
