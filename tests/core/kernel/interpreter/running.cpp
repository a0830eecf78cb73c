// What random programs are too small to reach.
#include "support/kernel_device.hpp"
#include "support/skip.hpp"

#include <quern/kernel.hpp>

#include <unistd.h>

using namespace quern;
using namespace quern::kernel;

namespace {

Device interpreting_cpu(int threads) {
    return Runtime({.threads = threads, .kernel_mode = KernelMode::interpreted}).device("cpu");
}

} // namespace

TEST_CASE("interpreted groups each run once, on any number of threads") {
    const auto cpu = interpreting_cpu(GENERATE(1, 2, 5));
    const Kernel count{"count", [](InOut<int, 3> visits, InOut<std::int64_t> total) {
                           const auto x = global_id(0);
                           const auto y = global_id(1);
                           when(x < visits.extent(2) && y < visits.extent(1), [&] {
                               visits(global_id(2), y, x) += 1;
                               atomic_add(total[0], cast<std::int64_t>(x));
                           });
                       }};
    const auto visits = zeros({7, 211, 333}, i32, cpu);
    const auto total = zeros({1}, i64, cpu);
    count.over(333, 211, 7)(visits, total);
    CHECK(std::ranges::count(visits.to_vector<int>(), 1) == visits.size());
    CHECK(total.item<std::int64_t>() == 7L * 211 * (332 * 333 / 2));
}

TEST_CASE("interpreted threads that loop for different times each get their own result") {
    const auto cpu = interpreting_cpu(2);
    const Kernel collatz{"collatz", [](const Out<int>& steps) {
                             when(global_id() < steps.size(), [&] {
                                 Var n = cast<std::uint64_t>(global_id() + 1);
                                 Var count = 0;
                                 loop_while(
                                     [&] { return n != 1; },
                                     [&] {
                                         when(n % 2 == 0, [&] { n /= 2; }, [&] { n = 3 * n + 1; });
                                         count += 1;
                                     });
                                 steps[global_id()] = count;
                             });
                         }};
    std::vector<int> expected(5000);
    for (std::size_t i = 0; i < expected.size(); ++i)
        for (auto n = i + 1; n != 1; n = n % 2 == 0 ? n / 2 : 3 * n + 1) ++expected[i];
    const auto steps = Tensor::empty({5000}, i32, cpu);
    collatz.over(5000)(steps);
    CHECK(steps.to_vector<int>() == expected);
}

TEST_CASE("an interpreted function gives the same bits in every thread of a group") {
    const auto cpu = interpreting_cpu(1);
    const Kernel apply{"apply", [](const InOut<float>& x) {
                           const auto i = global_id();
                           when(i < x.size(), [&] { x[i] = erf(exp(x[i]) - 1); });
                       }};
    for (int tenths = 1; tenths < 10; ++tenths) {
        const auto x = full({1024 + 83}, 0.1 * tenths, f32, cpu);
        apply.over(x.size())(x);
        const auto values = x.to_vector<float>();
        CHECK(values[0] == Approx(std::erf(std::expm1(0.1 * tenths))));
        CHECK(std::ranges::count(values, values[0]) == x.size());
    }
}

TEST_CASE("the interpreter reaches past element 2^31") {
    constexpr Index size = (Index{1} << 31) + 3000;
    SKIP_UNLESS(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) > 2 * size, "memory is too small");
    const auto cpu = interpreting_cpu(2);
    // Only the pages near the end are touched.
    const Kernel mark_end{"mark_end", [](Out<std::uint8_t> y) {
                              const auto i = global_id();
                              when(i >= y.size() - 6000 && i < y.size(),
                                   [&] { y[i] = cast<std::uint8_t>(i % 251); });
                          }};
    const auto y = Tensor::empty({size}, u8, cpu);
    mark_end.over(size)(y);
    std::vector<int> expected(6000);
    for (Index i = 0; i < 6000; ++i) expected[i] = static_cast<int>((size - 6000 + i) % 251);
    CHECK(y.slice(0, size - 6000, size).to_vector<int>() == expected);
}

TEST_CASE("the interpreter's source is a listing of the optimised program") {
    const Kernel scale{"scale", {.group = {4}}, [](const In<float>& x, const Out<float>& y) {
                           y[local_id()] = x[local_id()] / 2;
                       }};
    using Catch::Contains;
    CHECK_THAT(scale.source(interpreting_cpu(1)),
               Contains("kernel scale: groups of 4 x 1 x 1") && Contains("= load f32 in1, %") &&
                   Contains("= multiply f32 %") && Contains(", 0.5\n") && Contains("running.cpp:"));
}
