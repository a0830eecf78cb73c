#include "benchmarks/rows.hpp"

#ifdef QUERN_HAS_OPENBLAS

#include <quern/dense.hpp>
#include <quern/run_case.hpp>

#include <cblas.h>

namespace quern::benchmarks {
namespace {

constexpr int matrix_size = 2048;

/// The largest error on a diagonal of the product, which has an element in every row and column,
/// relative to the sum of the terms' sizes.
double product_error(const Tensor& a, const Tensor& b, const Tensor& x) {
    const float* const left = a.data<float>();
    const float* const right = b.data<float>();
    double worst = 0;
    for (Index i = 0; i < matrix_size; ++i) {
        const Index j = (5 * i + 3) % matrix_size;
        double sum = 0;
        double sizes = 0;
        for (Index p = 0; p < matrix_size; ++p) {
            const double term = double{left[i * matrix_size + p]} * right[p * matrix_size + j];
            sum += term;
            sizes += std::abs(term);
        }
        const double error = std::abs(x.data<float>()[i * matrix_size + j] - sum) / sizes;
        if (std::isnan(error)) return error;
        worst = std::max(worst, error);
    }
    return worst;
}

} // namespace

void matmul_row(Scoreboard& scores) {
    constexpr int n = matrix_size;
    const Runtime runtime;
    const auto cpu = runtime.device("cpu");
    const auto a = make_sample({f32, {n, n}}, cpu, 1).tensor();
    const auto b = make_sample({f32, {n, n}}, cpu, 2).tensor();
    const auto theirs = zeros({n, n}, f32, cpu);
    const auto ours = zeros({n, n}, f32, cpu);

    openblas_set_num_threads(runtime.threads());
    const auto direct = [&] {
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a.data<float>(), n,
                    b.data<float>(), n, 0, theirs.data<float>(), n);
    };
    const auto seconds =
        best_times({timed(direct), timed([&] { dense::matmul_into(ours, a, b); })}, 30);
    require_provider(runtime, "dense.matmul", "openblas");
    require_accuracy("OpenBLAS", product_error(a, b, theirs), 8 * f32.epsilon());
    require_accuracy("quern", product_error(a, b, ours), 8 * f32.epsilon());

    const double gigaflops = 2e-9 * n * n * n;
    scores.figure(
        message("cblas_sgemm, {} kernels, {} threads", openblas_get_corename(), runtime.threads()),
        gigaflops / seconds[0], "GFLOP/s");
    scores.figure("quern, openblas", gigaflops / seconds[1], "GFLOP/s");
    scores.judge("quern / OpenBLAS", seconds[0] / seconds[1], "x", at_least(0.98));
}

} // namespace quern::benchmarks

#else

void quern::benchmarks::matmul_row(Scoreboard& /*scores*/) {
    throw Unavailable("OpenBLAS is not installed");
}

#endif
