#include "plugins/cpu/provider_fixture.hpp"

#include <quern/conformance.hpp>
#include <quern/verify.hpp>

#include <random>

namespace quern::testing {
namespace {

const CallOptions on_highway_tree{.provider = "highway-tree"};

/// The median of the bodies' relative errors.
double median_error(const Tensor& result, const Tensor& exact) {
    const auto a = result.to_vector<double>();
    const auto b = exact.to_vector<double>();
    std::vector<double> errors;
    for (std::size_t i = 0; i < a.size(); i += 3)
        errors.push_back(std::hypot(a[i] - b[i], a[i + 1] - b[i + 1], a[i + 2] - b[i + 2]) /
                         std::hypot(b[i], b[i + 1], b[i + 2]));
    std::ranges::sort(errors);
    return errors[errors.size() / 2];
}

/// A Plummer sphere with each coordinate changed by `move(body, coordinate)`.
nbody::Bodies moved_sphere(const Device& cpu, Index count, double (*move)(Index, double)) {
    auto bodies = nbody::plummer(count, 5, cpu);
    double* const x = bodies.positions.data<double>();
    for (Index i = 0; i < 3 * count; ++i) x[i] = move(i / 3, x[i]);
    return bodies;
}

/// How often a call on one thread reports, which it does after each fixed amount of work.
int reports_of(const nbody::Bodies& bodies) {
    int reports = 0;
    const Attributes attributes{{"softening", 1e-40}};
    const CallOptions options{
        .control = {{}, [&](double fraction) { reports += fraction > 0 ? 1 : 0; }},
        .provider = "highway-tree"};
    const std::vector<Value> inputs{bodies.positions, bodies.masses};
    const auto outputs = invoke("nbody.tree_potentials", inputs, attributes, options);
    CHECK_NOTHROW(verify_outputs("nbody.tree_potentials", inputs, outputs, attributes));
    return reports;
}

/// Clumps of any size and weight, some of them flat, collinear, at one point or massless.
std::vector<Value> seeded_clumps(const Device& cpu, DType dtype, std::mt19937_64& engine) {
    const auto uniform = [&] { return std::ldexp(static_cast<double>(engine() >> 11), -52) - 1; };
    const auto scale = [&] { return engine() % 4 == 0 ? 0 : std::pow(10, 3 * uniform() - 2); };
    std::vector<double> x;
    std::vector<double> masses;
    for (auto clumps = 1 + engine() % 8; clumps > 0; --clumps) {
        const std::array centre{uniform(), uniform(), uniform()};
        const std::array sides{scale(), scale(), scale()};
        const double heaviest = scale();
        for (auto count = 1 + engine() % (engine() % 2 == 0 ? 3 : 200); count > 0; --count) {
            for (int axis = 0; axis < 3; ++axis)
                x.push_back(centre[axis] + sides[axis] * uniform());
            masses.push_back(heaviest * std::abs(uniform()));
        }
    }
    const Index n = std::ssize(masses);
    return {Tensor::from<double>(x, {n, 3}, cpu).astype(dtype),
            Tensor::from<double>(masses, {n}, cpu).astype(dtype)};
}

} // namespace

TEST_CASE("highway-tree passes the cases with each lesser instruction set") {
    SKIP_UNLESS_BUILT("highway-tree");
    const std::string set = GENERATE("baseline", "sse4", "avx2");
    const auto cpu = cpu_with("highway-tree", 2);
    setenv("QUERN_SIMD", set.c_str(), 1);
    nbody::tree_potentials(zeros({1, 3}, f32, cpu), ones({1}, f32, cpu), {}, 1, on_highway_tree);
    unsetenv("QUERN_SIMD");
    for (const auto* name : {"a softened rod from afar", "piles of bodies", "G and softening"}) {
        const auto summary = conformance::check(
            cpu.runtime(),
            {.operation_prefix = "nbody.tree", .provider = "highway-tree", .case_name = name});
        for (const auto& failure : summary.failures) FAIL_CHECK(set + ": " + failure.message);
        CHECK(summary.passed == 4);
    }
}

TEST_CASE("a tree's error falls at least as the cube of the opening angle") {
    SKIP_UNLESS_BUILT("highway-tree");
    const std::string provider = GENERATE("highway-tree", "reference");
    const auto bodies = nbody::plummer(3000, 2, cpu_with("highway-tree", 2));
    const nbody::Gravity gravity{.softening = GENERATE(0.0, 0.3)};
    const auto exact = nbody::accelerations(bodies.positions, bodies.masses, gravity);
    const auto error_at = [&](double theta) {
        return median_error(nbody::tree_accelerations(bodies.positions, bodies.masses, gravity,
                                                      theta, {.provider = provider}),
                            exact);
    };
    const std::array errors{error_at(0.4), error_at(0.2), error_at(0.1)};
    CAPTURE(provider, gravity.softening, errors);
    CHECK(errors[0] < 0.01 * std::pow(0.4, 3));
    CHECK(errors[1] < errors[0] / 8);
    CHECK(errors[2] < errors[1] / 8);
    CHECK(errors[2] > 1e-10);
}

TEST_CASE("the trees stay within the bound on seeded clumps") {
    SKIP_UNLESS_BUILT("highway-tree");
    const auto cpu = cpu_with("highway-tree", 2);
    const int seeds = std::getenv("QUERN_TEST_FULL") ? 3000 : 60;
    for (int seed = 0; seed < seeds; ++seed) {
        std::mt19937_64 engine(seed);
        const auto inputs = seeded_clumps(cpu, engine() % 2 == 0 ? f32 : f64, engine);
        const auto* name = engine() % 2 == 0 ? "nbody.tree_accelerations" : "nbody.tree_potentials";
        const Attributes attributes{{"theta", std::array{0.0, 0.02, 0.2, 0.5, 1.0, 5.0}[seed % 6]},
                                    {"softening", engine() % 2 == 0 ? 0 : 0.01}};
        for (const auto* provider : {"highway-tree", "reference"}) {
            CAPTURE(seed, provider);
            const auto outputs = invoke(name, inputs, attributes, {.provider = provider});
            CHECK_NOTHROW(verify_outputs(name, inputs, outputs, attributes));
        }
    }
}

TEST_CASE("highway-tree gives the same bits on any number of threads") {
    SKIP_UNLESS_BUILT("highway-tree");
    const auto dtype = GENERATE(f32, f64);
    const auto sum_on = [&](int threads) {
        const auto cpu = cpu_with("highway-tree", threads);
        const auto bodies = nbody::plummer(20'000, 4, cpu).copy_to(cpu, dtype);
        return nbody::tree_accelerations(bodies.positions, bodies.masses, {}, 0.7, on_highway_tree);
    };
    const auto serial = sum_on(1);
    CHECK(have_same_bits(sum_on(2), serial));
    CHECK(have_same_bits(sum_on(5), serial));
}

TEST_CASE("piles, outliers and nested clusters cost highway-tree little more than a sphere") {
    SKIP_UNLESS_BUILT("highway-tree");
    const auto cpu = cpu_with("highway-tree", 1);
    constexpr Index n = 100'000;
    const int usual = reports_of(nbody::plummer(n, 5, cpu));
    REQUIRE(usual > 5);
    const auto all_at_one_point = [](Index, double) { return 0.1; };
    const auto half_at_one_point = [](Index i, double x) { return i % 2 == 0 ? x : 0.1; };
    const auto one_far_away = [](Index i, double x) { return i == 9 ? 1e30 * x : x; };
    const auto nested = [](Index i, double x) { return (x + 30) * std::pow(0.5, i % 100); };
    for (const auto move : {+all_at_one_point, +half_at_one_point, +one_far_away, +nested})
        CHECK(reports_of(moved_sphere(cpu, n, move)) < 2 * usual);
}

TEST_CASE("a tree survives bodies at every power of two, and numbers that are not finite") {
    SKIP_UNLESS_BUILT("highway-tree");
    const CallOptions options{.provider = GENERATE("highway-tree", "reference")};
    const auto bodies = moved_sphere(cpu_with("highway-tree", 2), 2098, [](Index i, double x) {
        return std::copysign(std::ldexp(1.0, static_cast<int>(i) - 1074), x);
    });
    CHECK_NOTHROW(nbody::tree_potentials(bodies.positions, bodies.masses, {}, 0.5, options));
    bodies.positions.data<double>()[100] = GENERATE(HUGE_VAL, std::nan(""));
    const auto result = nbody::tree_potentials(bodies.positions, bodies.masses, {}, 0.5, options);
    CHECK(std::isnan(result.data<double>()[0]));
}

TEST_CASE("in f32, highway-tree bears a total mass and a distance squared that overflow") {
    SKIP_UNLESS_BUILT("highway-tree");
    const auto cpu = cpu_with("highway-tree", 2);
    const auto bodies =
        moved_sphere(cpu, 2000, [](Index i, double x) { return x * (i == 9 ? 1e30 : 1e12); });
    std::fill_n(bodies.masses.data<double>(), 2000, 1e37);
    const auto narrow = bodies.copy_to(cpu, f32);
    const auto result =
        nbody::tree_accelerations(narrow.positions, narrow.masses, {}, 0.5, on_highway_tree);
    CHECK(
        std::ranges::all_of(result.to_vector<double>(), [](double a) { return std::isfinite(a); }));
    CHECK(median_error(result, nbody::accelerations(bodies.positions, bodies.masses)) < 1e-3);
}

TEST_CASE("highway-tree stops when asked") {
    SKIP_UNLESS_BUILT("highway-tree");
    const auto bodies = nbody::plummer(50'000, 1, cpu_with("highway-tree", 1));
    std::stop_source stop;
    const auto stop_in_the_walk = [&](double fraction) {
        if (fraction > 0 && fraction < 0.5) stop.request_stop();
    };
    const CallOptions options{.control = {stop.get_token(), stop_in_the_walk},
                              .provider = "highway-tree"};
    CHECK_THROWS_AS(nbody::tree_accelerations(bodies.positions, bodies.masses, {}, 0, options),
                    Cancelled);
}

} // namespace quern::testing
