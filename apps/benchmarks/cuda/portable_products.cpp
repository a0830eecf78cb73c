// The portable matrix product beside the cublas provider.
#include "trials.hpp"

#include <quern/run_case.hpp>

namespace quern::trials {
namespace {

struct PortableJob {
    DType dtype;
    Shape a;
    Shape b;
    /// The least ratio that is wanted, or 0.
    double target = 0;
};

void time_portable_product(const Device& device, const PortableJob& job) {
    // Small integers would draw less power than real data, and so run at a higher clock.
    const auto a = make_sample({job.dtype, job.a}, device, 1).tensor();
    const auto b = make_sample({job.dtype, job.b}, device, 2).tensor();
    const CallOptions portable{.provider = "portable"};
    const CallOptions cublas{.provider = "cublas"};
    const auto ours = dense::matmul(a, b, {}, portable);
    const auto theirs = dense::matmul(a, b, {}, cublas);
    const auto [our_time, their_time] = race(
        device, [&] { dense::matmul_into(ours, a, b, {}, 0.0, portable); },
        [&] { dense::matmul_into(theirs, a, b, {}, 0.0, cublas); });

    // A sum of k terms in [-1, 1] is some sqrt(k), and its rounding errors add up like a walk.
    const auto k = static_cast<double>(job.a[job.a.size() - 1]);
    const double allowed =
        4 * (job.dtype.epsilon() * std::sqrt(k) + std::min(job.dtype.epsilon(), f32.epsilon()) * k);
    const auto expected = theirs.to_vector<std::complex<double>>();
    for (std::size_t i = 0; const auto value : ours.to_vector<std::complex<double>>())
        if (!(std::abs(value - expected[i++]) <= allowed))
            throw CheckFailed("the two products of {} in {} differ", ours.shape(), job.dtype);

    const double flops = (job.dtype.is_complex() ? 8 : 2) * k * static_cast<double>(ours.size());
    const double ratio = their_time / our_time;
    std::cout << message("| {}, {} by {} | {} | {} | {} | {} | {} |\n", job.dtype, job.a, job.b,
                         rounded(our_time * 1e3), rounded(their_time * 1e3),
                         rounded(flops / our_time / 1e12), rounded(ratio),
                         job.target > 0
                             ? message("{}: {}", job.target, ratio >= job.target ? "met" : "missed")
                             : "");
}

} // namespace

void time_portable_products(const Device& device, Index size) {
    std::cout << "| Product | portable, ms | cuBLAS, ms | portable, TFLOP/s | Ratio | Target |\n"
                 "|---|---|---|---|---|---|\n";
    const auto square = [](DType dtype, Index n, double target = 0) {
        return PortableJob{dtype, {n, n}, {n, n}, target};
    };
    for (const auto& job : {square(f32, size, 0.85), square(f16, size, 0.5), square(bf16, size),
                            square(f64, size / 2), square(c64, size / 2), square(f32, size / 2 - 1),
                            square(f16, size / 2 - 1), square(f32, size / 4),
                            PortableJob{f32, {256, 128, 128}, {256, 128, 128}},
                            PortableJob{f32, {size, size}, {size}},
                            PortableJob{f32, {64, 64 * size}, {64 * size, 64}}})
        time_portable_product(device, job);
}

} // namespace quern::trials
