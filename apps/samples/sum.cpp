// sum [DEVICE [COUNT]]: adds numbers in f32, and holds the result against the host's in f64.
#include "sum.hpp"

#include <quern/runtime.hpp>

#include <charconv>
#include <iostream>
#include <numeric>

int main(int count, char** arguments) try {
    const auto device = quern::Runtime::global().device(count > 1 ? arguments[1] : "auto");
    const std::string_view text = count > 2 ? arguments[2] : "1000003";
    std::uint32_t size = 0;
    if (const auto [end, failure] = std::from_chars(text.begin(), text.end(), size);
        failure != std::errc() || end != text.end())
        throw quern::InvalidArgument("'{}' is not a count from 0 to {}", text, UINT32_MAX);

    // A plain f32 loop over these stops growing at 2^24.
    std::vector<float> values(size);
    for (std::uint32_t i = 0; i < size; ++i)
        values[i] = static_cast<float>((i + 1) * 2'654'435'761U) * 0x1p-32F;
    const double expected = std::accumulate(values.begin(), values.end(), 0.0);

    const auto x = quern::Tensor::from(values, {size}, device);
    const auto result = samples::sum_of(x).item<float>();
    if (!(std::abs(result - expected) <= 1e-6 * expected))
        throw quern::CheckFailed("the sum is {}, not {}", result, expected);
    if (const auto again = samples::sum_of(x).item<float>(); again != result)
        throw quern::CheckFailed("the sum is {} at first, and then {}", result, again);
    std::cout << "the sum of " << size << " numbers on " << device.id()
              << " agrees with the host\n";
} catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
}
