// gelu [DEVICE]: applies GELU to a million numbers, and holds the result against the host's.
#include "gelu.hpp"

#include <quern/runtime.hpp>

#include <iostream>

int main(int count, char** arguments) try {
    const auto device = quern::Runtime::global().device(count > 1 ? arguments[1] : "auto");
    constexpr quern::Index size = 1'000'003;
    std::vector<float> values(size);
    for (quern::Index i = 0; i < size; ++i) values[i] = static_cast<float>(i) * 12 / size - 6;

    const auto x = quern::Tensor::from(values, {size}, device);
    const auto y = quern::Tensor::empty({size}, quern::f32, device);
    samples::gelu_array.over(x.size())(x, y);
    const auto results = y.to_vector<float>();

    for (quern::Index i = 0; i < size; ++i) {
        const double value = values[i];
        const double expected = value * (std::erf(value / std::sqrt(2.0)) + 1) / 2;
        if (!(std::abs(results[i] - expected) <= 1e-6 * std::abs(value)))
            throw quern::CheckFailed("gelu({}) is {}, not {}", value, results[i], expected);
    }
    std::cout << "gelu of " << size << " numbers on " << device.id() << " agrees with the host\n";
} catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
}
