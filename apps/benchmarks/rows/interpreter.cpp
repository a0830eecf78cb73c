#include "benchmarks/process.hpp"
#include "benchmarks/rows.hpp"

#include <quern/kernel.hpp>

#include <numbers>

namespace quern::benchmarks {
namespace {

/// The inputs repeat after this many elements, as in the peer.
constexpr Index period = 1021;

long double input_at(std::size_t which, Index i) {
    const auto step = static_cast<Index>(101 + 102 * which);
    return static_cast<long double>(i * step % period) / 128 - 4;
}

struct ElementwiseJob {
    std::string name;
    /// Takes the five inputs and the result.
    std::function<void(const std::vector<Tensor>&)> launch;
    std::function<long double(Index)> exact;
};

/// `formula` gets a function that gives the inputs by number.
template <class T> ElementwiseJob elementwise_job(std::string name, auto formula) {
    using namespace kernel;
    const Kernel apply{"apply", [=](const In<T>& a, const In<T>& b, const In<T>& c, const In<T>& d,
                                    const In<T>& e, const Out<T>& y) {
                           const std::array inputs{a, b, c, d, e};
                           const auto i = global_id();
                           when(i < y.size(), [&] {
                               y[i] = formula([&](std::size_t which) { return inputs[which][i]; });
                           });
                       }};
    return {
        std::move(name),
        [=](const auto& x) { apply.over(x[5].size())(x[0], x[1], x[2], x[3], x[4], x[5]); },
        [=](Index i) { return formula([&](std::size_t which) { return input_at(which, i); }); }};
}

template <class T> std::vector<ElementwiseJob> elementwise_jobs() {
    using std::erf, std::exp, std::tanh;
    return {elementwise_job<T>("a*b + c*d - e",
                               [](auto x) { return x(0) * x(1) + x(2) * x(3) - x(4); }),
            elementwise_job<T>("a + b", [](auto x) { return x(0) + x(1); }),
            elementwise_job<T>("exp", [](auto x) { return exp(x(0)); }),
            elementwise_job<T>("tanh", [](auto x) { return tanh(x(0)); }),
            elementwise_job<T>("GELU", [](auto x) {
                return x(0) * (erf(x(0) * (1 / std::numbers::sqrt2)) + 1) / 2;
            })};
}

template <class T> std::vector<Tensor> interpreted_operands(Index size, int threads) {
    const auto cpu =
        Runtime({.threads = threads, .kernel_mode = KernelMode::interpreted}).device("cpu");
    std::vector<Tensor> operands;
    for (std::size_t which = 0; which < 6; ++which) {
        T* const x =
            operands.emplace_back(Tensor::empty({size}, dtype_of<T>, cpu)).template data<T>();
        for (Index i = 0; i < size; ++i)
            x[i] = i < period ? static_cast<T>(input_at(which, i)) : x[i - period];
    }
    return operands;
}

template <class T>
void check_elementwise(const ElementwiseJob& job, const Tensor& result, const std::string& numpy) {
    std::vector<double> exact(period);
    for (Index i = 0; i < period; ++i) exact[i] = static_cast<double>(job.exact(i));
    const T* const y = result.data<T>();
    const Index size = result.size();
    double worst = 0;
    double mean = 0;
    for (Index i = 0; i < size; ++i) {
        const double wanted = exact[i % period];
        const double error = std::abs(y[i] - wanted) / std::max(std::abs(wanted), 1.0);
        if (std::isnan(error) || error > worst) worst = error;
        mean += std::abs(wanted) / static_cast<double>(size);
    }
    require_accuracy("quern's " + job.name, worst, 4 * dtype_of<T>.epsilon());
    require_accuracy("NumPy's " + job.name,
                     std::abs(number_after("mean of " + job.name, numpy) / mean - 1), 1e-6);
}

template <class T> void against_numpy(Scoreboard& scores, const std::string& python, int power) {
    const Index size = Index{1} << power;
    const Index calls = std::max<Index>((1 << 21) / size, 1);
    const int trials = calls > 1 ? 7 : 2;
    const auto jobs = elementwise_jobs<T>();
    const std::array operands{interpreted_operands<T>(size, 1), interpreted_operands<T>(size, 0)};

    // One process times all of NumPy's jobs, since it takes longer to start than they do.
    std::string numpy;
    std::vector<Side> sides{timed([&] {
        numpy =
            run_program({python, message("{}/numpy_elementwise.py", QUERN_PEERS_DIR),
                         to_string(dtype_of<T>), to_text(size), to_text(calls), to_text(trials)});
    })};
    for (const auto& job : jobs) {
        sides.emplace_back([&] { return number_after("seconds of " + job.name, numpy); });
        for (const auto& own : operands)
            sides.emplace_back([&] {
                const auto all_calls = timed([&] {
                    for (Index call = 0; call < calls; ++call) job.launch(own);
                });
                const double best = best_times({all_calls}, trials)[0];
                check_elementwise<T>(job, own.back(), numpy);
                return best / static_cast<double>(calls);
            });
    }
    const auto seconds = best_times(sides, 3);
    for (std::size_t i = 0; i < jobs.size(); ++i) {
        const auto* own = &seconds[1 + 3 * i];
        scores.judge(message("{}, 2^{}: {}", dtype_of<T>, power, jobs[i].name), own[0] / own[2],
                     message("x NumPy's {} us ({} x on 1 thread)", rounded(1e6 * own[0]),
                             rounded(own[0] / own[1])),
                     at_least(1));
    }
}

} // namespace

void interpreter_row(Scoreboard& scores) {
    const auto python = python_with("scipy.special");
    for (const int power : {24, 15}) {
        against_numpy<float>(scores, python, power);
        against_numpy<double>(scores, python, power);
    }
}

} // namespace quern::benchmarks
