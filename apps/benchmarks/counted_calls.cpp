// quern-counted-calls direct|matmul|matmul_into makes small products, for callgrind to count the
// instructions inside `counted_calls`.
#include <quern/quern.hpp>

#include <cblas.h>

#include <iostream>
#include <numeric>

namespace {

constexpr int size = 4;
constexpr int call_count = 1000;

[[gnu::noinline]] void counted_calls(const std::function<void()>& call) {
    for (int i = 0; i < call_count; ++i) call();
}

void make_calls(std::string_view form) {
    std::vector<double> numbers(std::size_t{size} * size);
    std::iota(numbers.begin(), numbers.end(), 1);
    const auto cpu = quern::Runtime::global().device("cpu");
    const auto a = quern::Tensor::from(numbers, {size, size}, cpu);
    const auto b = quern::ones({size, size}, quern::f64, cpu);
    auto x = quern::zeros({size, size}, quern::f64, cpu);
    std::function<void()> call = [a = a.data<double>(), b = b.data<double>(),
                                  x = x.data<double>()] {
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, size, size, size, 1, a, size, b,
                    size, 0, x, size);
    };
    if (form == "matmul")
        call = [&] { quern::dense::matmul(a, b); };
    else if (form == "matmul_into")
        call = [&] { quern::dense::matmul_into(x, a, b); };
    else if (form != "direct")
        throw quern::InvalidArgument("give one of direct, matmul and matmul_into");

    for (int warming = 0; warming < 3; ++warming) call();
    counted_calls(call);

    if (form == "matmul") x = quern::dense::matmul(a, b);
    const auto product = x.to_vector<double>();
    for (std::size_t i = 0; i < product.size(); ++i) {
        const double* const row = &numbers[i / size * size];
        if (product[i] != std::accumulate(row, row + size, 0.0))
            throw quern::CheckFailed("element {} of the product is wrong", i);
    }
    std::cout << "calls: " << call_count << '\n';
    for (const auto& usage : cpu.runtime().usage())
        std::cout << "provider: " << usage.provider << '\n';
}

} // namespace

int main(int count, char** arguments) try {
    make_calls(count == 2 ? arguments[1] : "");
} catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
}
