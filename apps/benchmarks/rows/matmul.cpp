#include "benchmarks/rows.hpp"

#include <quern/abi/kernel.h>
#include <quern/dense.hpp>
#include <quern/run_case.hpp>

#ifdef QUERN_HAS_OPENBLAS
#include <cblas.h>
#endif

#include <thread>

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

/// Two sides multiply the same factors, each into its own result.
struct ProductRace {
    static constexpr Index n = matrix_size;

    explicit ProductRace(const Device& device)
        : a(make_sample({f32, {n, n}}, device, 1).tensor()),
          b(make_sample({f32, {n, n}}, device, 2).tensor()), theirs(zeros({n, n}, f32, device)),
          ours(zeros({n, n}, f32, device)) {}

    Side by_provider(const Tensor& x, const std::string& provider) const {
        return timed([this, x, provider] {
            dense::matmul_into(x, a, b, {}, 0.0, {.provider = provider});
            x.device().synchronize();
        });
    }

    /// Reports both speeds, and returns ours over theirs.
    double run(const Scoreboard& scores, const std::string& peer, const Side& their_side,
               const std::string& name, const Side& our_side, int rounds) const {
        const auto seconds = best_times({their_side, our_side}, rounds);
        for (int side = 0; const auto& x : {theirs, ours}) {
            const auto& who = side == 0 ? peer : name;
            require_accuracy(
                who, product_error(a.to_device("cpu"), b.to_device("cpu"), x.to_device("cpu")),
                8 * f32.epsilon());
            scores.figure(who, 2e-9 * n * n * n / seconds[side++], "GFLOP/s");
        }
        return seconds[0] / seconds[1];
    }

    Tensor a;
    Tensor b;
    Tensor theirs;
    Tensor ours;
};

#ifdef QUERN_HAS_OPENBLAS

std::string openblas_kernels() { return openblas_get_corename(); }

/// An empty `pin` leaves the choice of the provider to quern.
double against_openblas(const Scoreboard& scores, const Runtime& runtime, const std::string& name,
                        const std::string& pin) {
    constexpr int n = matrix_size;
    const ProductRace race(runtime.host());
    openblas_set_num_threads(runtime.threads());
    const auto direct = [&] {
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, race.a.data<float>(), n,
                    race.b.data<float>(), n, 0, race.theirs.data<float>(), n);
    };
    // OpenBLAS's threads spin for a while after a call, on the cores that quern's pool needs.
    const auto ours = [&, side = race.by_provider(race.ours, pin)] {
        if (!pin.empty()) std::this_thread::sleep_for(std::chrono::milliseconds(150));
        return side();
    };
    return race.run(
        scores,
        message("cblas_sgemm, {} kernels, {} threads", openblas_kernels(), runtime.threads()),
        timed(direct), name, ours, 30);
}

#else

std::string openblas_kernels() { return {}; }

double against_openblas(const Scoreboard&, const Runtime&, const std::string&, const std::string&) {
    throw Unavailable("OpenBLAS is not installed");
}

#endif

} // namespace

void matmul_row(Scoreboard& scores) {
    const Runtime runtime;
    const double ratio = against_openblas(scores, runtime, "quern, openblas", "");
    require_provider(runtime, "dense.matmul", "openblas");
    scores.judge("quern / OpenBLAS", ratio, "x", at_least(0.98));
}

void portable_matmul_row(Scoreboard& scores) {
    const Runtime runtime;
    const auto* builder =
        static_cast<const quern_kernel_builder*>(runtime.host().lend().context.native("kernels/1"));
    const auto bits = 32 * builder->subgroup_size;
    const double ratio = against_openblas(
        scores, runtime, message("quern, portable, {}-bit vectors", bits), "portable");
    const auto kernels = openblas_kernels();
    if (bits == 512 && kernels != "SkylakeX" && kernels != "Cooperlake" &&
        kernels != "SapphireRapids")
        throw Unavailable(
            "only quern used AVX-512; set OPENBLAS_CORETYPE=SkylakeX or QUERN_SIMD=avx2");
    scores.judge("portable / OpenBLAS", ratio, "x", at_least(0.6));
}

void opencl_matmul_row(Scoreboard& scores) {
    const auto device = Runtime().device("opencl");
    const ProductRace race(device);
    const double ratio = race.run(scores, message("CLBlast on {}", device.id()),
                                  race.by_provider(race.theirs, "clblast"), "quern, portable",
                                  race.by_provider(race.ours, "portable"), 6);
    scores.judge("portable / CLBlast", ratio, "x", at_least(1.5));
}

} // namespace quern::benchmarks
