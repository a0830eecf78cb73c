#include "plugins/cpu/provider_fixture.hpp"

#include <quern/conformance.hpp>

#include <mutex>
#include <random>

using namespace quern;
using namespace quern::testing;

namespace {

const CallOptions on_highway{.provider = "highway"};
const CallOptions checked_on_highway{.provider = "highway", .cross_check = true};

/// A runtime whose plugin has started under this QUERN_SIMD, and what it logged.
struct CappedCpu {
    std::shared_ptr<std::string> log = std::make_shared<std::string>();
    Device device;

    explicit CappedCpu(const std::string& cap)
        : device(cpu_with("highway", 2, [text = log](LogLevel, std::string_view line) {
              text->append(line).append("\n");
          })) {
        setenv("QUERN_SIMD", cap.c_str(), 1);
        dense::axpy(1.0, ones({1}, f64, device), ones({1}, f64, device), on_highway);
        unsetenv("QUERN_SIMD");
    }
    bool uses(const std::string& set) const {
        return log->find("highway uses " + set + "\n") != std::string::npos;
    }
};

void check_both_sums(const Tensor& positions, const Tensor& masses, nbody::Gravity gravity = {}) {
    CHECK_NOTHROW(nbody::accelerations(positions, masses, gravity, checked_on_highway));
    CHECK_NOTHROW(nbody::potentials(positions, masses, gravity, checked_on_highway));
}

void check_every_small_count(const Device& cpu, DType dtype) {
    for (Index n = 1; n <= 70; ++n) {
        CAPTURE(n);
        check_both_sums(random_tensor({dtype, {n, 3}}, cpu, n), random_tensor({dtype, {n}}, cpu));
    }
}

/// With two bodies no sum hides the error of one term, and the estimate of 1/r meets every
/// mantissa and every exponent that the contract allows.
void check_lone_pairs(const Device& cpu, DType dtype) {
    std::mt19937_64 random(7);
    const double reach = dtype == f32 ? 40 : 330;
    std::uniform_real_distribution<double> exponent(-reach, reach);
    for (int trial = 0; trial < 1000; ++trial) {
        const double r = std::exp2(exponent(random));
        CAPTURE(r);
        check_both_sums(
            Tensor::from<double>({0, 0, 0, r, -0.6 * r, 0.3 * r}, {2, 3}, cpu).astype(dtype),
            Tensor::from<double>({r, 3 * r}, {2}, cpu).astype(dtype));
    }
}

void check_extreme_ranges(const Device& cpu, DType dtype) {
    const bool is_single = dtype == f32;
    const auto tensor = [&](const std::vector<double>& values, const Shape& shape) {
        return Tensor::from(values, shape, cpu).astype(dtype);
    };
    // A close pair, and a body ever further from it: the cube of the ratio leaves the type's range.
    for (double far = 10; far < (is_single ? 1e18 : 1e100); far *= 7) {
        CAPTURE(far);
        const double near = is_single ? 1e-6 : 1e-50;
        check_both_sums(tensor({0, 0, 0, near, 0, 0, 0, far, 0}, {3, 3}),
                        tensor({1e18, 1e17, 1e19}, {3}));
    }
    const auto triangle = tensor({0, 0, 0, 1, 0, 0, 0, 2, 0}, {3, 3});
    check_both_sums(triangle,
                    tensor({is_single ? 1e30 : 1e300, is_single ? 1e-30 : 1e-300, 0}, {3}));
    check_both_sums(triangle, tensor({0, 0, 0}, {3}));
    check_both_sums(triangle, tensor({1, -2, 3}, {3}), {.G = -2, .softening = 1e6});
    check_both_sums(triangle, tensor({1, 2, 3}, {3}), {.G = 0});
    check_both_sums(tensor({5, 5, 5, 5, 5, 5}, {2, 3}), tensor({1, 2}, {2}));

    const auto crowd = random_tensor({dtype, {900, 3}}, cpu);
    crowd.slice(0, 899, 900).copy_from(crowd.slice(0, 3, 4));
    check_both_sums(crowd, random_tensor({dtype, {900}}, cpu));
}

void check_equal_masses(const Device& cpu, DType dtype) {
    for (const Index n : {768, 771}) {
        const auto positions = random_tensor({dtype, {n, 3}}, cpu);
        const auto masses = full({n}, 0.37, dtype, cpu);
        check_both_sums(positions, masses);
        masses.slice(0, n - 1, n).copy_from(full({1}, -0.37, dtype, cpu));
        check_both_sums(positions, masses);
    }
}

void check_instruction_set(const std::string& set) {
    SKIP_UNLESS_BUILT("highway");
    const CappedCpu capped(set);
    SKIP_UNLESS(set == "baseline" || capped.uses(set), "this processor lacks " + set);
    REQUIRE(capped.uses(set));
    const auto summary = conformance::check(capped.device.runtime(), {.provider = "highway"});
    for (const auto& failure : summary.failures)
        FAIL_CHECK(message("{}, {}, {}: {}", failure.operation, failure.dtype, failure.name,
                           failure.message));
    CHECK(summary.passed > 0);
    CHECK(summary.skipped.empty());
    for (const auto dtype : {f32, f64}) {
        CAPTURE(to_string(dtype));
        check_every_small_count(capped.device, dtype);
        check_equal_masses(capped.device, dtype);
        check_lone_pairs(capped.device, dtype);
        check_extreme_ranges(capped.device, dtype);
    }
}

Tensor cloud_accelerations(const Device& cpu, DType dtype, Index n, const Control& control = {}) {
    return nbody::accelerations(random_tensor({dtype, {n, 3}}, cpu, 1),
                                random_tensor({dtype, {n}}, cpu, 2), {},
                                {.control = control, .provider = "highway"});
}

} // namespace

TEST_CASE("highway agrees with the reference in baseline code") {
    check_instruction_set("baseline");
}
TEST_CASE("highway agrees with the reference with SSE4") { check_instruction_set("sse4"); }
TEST_CASE("highway agrees with the reference with AVX2") { check_instruction_set("avx2"); }
TEST_CASE("highway agrees with the reference with AVX-512") { check_instruction_set("avx512"); }

TEST_CASE("an unknown QUERN_SIMD is named with the choices and the work goes on") {
    SKIP_UNLESS_BUILT("highway");
    const CappedCpu capped("avx9");
    CHECK_THAT(*capped.log, Catch::Contains("'avx9' is none of baseline, sse4, avx2, avx512"));
}

TEST_CASE("accelerations have the same bits in every run and on any number of threads") {
    SKIP_UNLESS_BUILT("highway");
    const auto dtype = GENERATE(f32, f64);
    const Index n = GENERATE(1024, 5003);
    const auto serial = cloud_accelerations(cpu_with("highway", 1), dtype, n);
    for (const int threads : {2, 3, 64}) {
        const auto cpu = cpu_with("highway", threads);
        for (int run = 0; run < 3; ++run)
            CHECK(have_same_bits(cloud_accelerations(cpu, dtype, n), serial));
    }
}

TEST_CASE("the forces among more bodies than fill 33 blocks add up to nothing") {
    SKIP_UNLESS_BUILT("highway");
    const auto cpu = cpu_with("highway", 2);
    const Index n = 20'001;
    const auto masses = random_tensor({f64, {n}}, cpu, 2).to_vector<double>();
    const auto a = cloud_accelerations(cpu, f64, n).to_vector<double>();
    for (std::size_t axis = 0; axis < 3; ++axis) {
        long double total = 0;
        long double sizes = 0;
        for (std::size_t i = 0; i < masses.size(); ++i) {
            total += masses[i] * a[3 * i + axis];
            sizes += std::abs(masses[i] * a[3 * i + axis]);
        }
        CHECK(std::abs(total) < f64.epsilon() * sizes);
    }
}

TEST_CASE("a body that is not a number spoils every acceleration") {
    SKIP_UNLESS_BUILT("highway");
    const auto cpu = cpu_with("highway", 2);
    const auto positions = random_tensor({f32, {40, 3}}, cpu);
    positions.data<float>()[52] = std::numeric_limits<float>::quiet_NaN();
    const auto a = nbody::accelerations(positions, ones({40}, f32, cpu), {}, on_highway);
    CHECK(std::ranges::all_of(a.to_vector<float>(), [](float x) { return std::isnan(x); }));
}

TEST_CASE("a direct sum of minutes stops at once and the next one is right") {
    SKIP_UNLESS_BUILT("highway");
    const auto cpu = cpu_with("highway", 4);
    const auto before = cloud_accelerations(cpu, f64, 1000);
    EarlyStop stop;
    CHECK_THROWS_AS(cloud_accelerations(cpu, f64, 1'000'000, stop.control()), Cancelled);
    CHECK(stop.last_fraction >= 0);
    CHECK(stop.last_fraction < 0.1);
    CHECK(have_same_bits(cloud_accelerations(cpu, f64, 1000), before));
}

TEST_CASE("many threads share one plan of a direct sum") {
    SKIP_UNLESS_BUILT("highway");
    const auto cpu = cpu_with("highway", 4);
    const auto expected = cloud_accelerations(cpu, f32, 3000);
    CHECK(failures_among_threads(32, [&](int) {
              return have_same_bits(cloud_accelerations(cpu, f32, 3000), expected);
          }) == 0);
}

TEST_CASE("axpy is right for any pair of layouts") {
    SKIP_UNLESS_BUILT("highway");
    using enum SampleLayout;
    const auto cpu = cpu_with("highway", 2);
    const auto x = GENERATE(row_major, column_major, padded, scattered);
    const auto y = GENERATE(row_major, column_major, padded, scattered);
    for (const auto& shape : {Shape{3, 1, 4, 21}, Shape{2, 131, 127}})
        CHECK_NOTHROW(dense::axpy(std::complex(0.5, -2.0), random_tensor({c128, shape, x}, cpu, 1),
                                  random_tensor({c128, shape, y}, cpu, 2), checked_on_highway));
}
