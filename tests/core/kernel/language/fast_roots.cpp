// The CUDA emitter writes these by itself.
#include "core/kernel/language/language.hpp"

namespace quern::kernel::testing {

TEST_CASE("a fast rsqrt in f64 and its cube are a few units off, and not finite at 0") {
    ON_EVERY_DEVICE();
    if (!device.info().supports(f64)) return;
    const Kernel roots("roots", {.fast_math = true}, [](const In<double>& x, const Out<double>& y) {
        const auto i = global_id();
        when(i < x.size(), [&] {
            const auto root = rsqrt(x[i]);
            const auto cube = root * root * root;
            y[2 * i] = root;
            y[2 * i + 1] = cube;
        });
    });
    if (device.backend() == "cuda")
        CHECK_THAT(roots.source(device), Catch::Contains("= fast_rsqrt_cubed("));

    std::vector<double> values{0};
    for (int step = -2000; step < 2000; ++step) values.push_back(std::pow(1.25, step));
    const auto x = on(device, values);
    const auto y = Tensor::empty({x.size(), 2}, f64, device);
    roots.over(x.size())(x, y);
    const auto results = y.to_vector<double>();
    CHECK(!std::isfinite(results[0]));
    CHECK(!std::isfinite(results[1]));
    for (std::size_t i = 1; i < values.size(); ++i) {
        CAPTURE(values[i]);
        const long double root = std::sqrt(static_cast<long double>(values[i]));
        REQUIRE(std::abs(results[2 * i] * root - 1) <= 2 * f64.epsilon());
        REQUIRE(std::abs(results[2 * i + 1] * root * values[i] - 1) <= 7 * f64.epsilon());
    }
}

} // namespace quern::kernel::testing
