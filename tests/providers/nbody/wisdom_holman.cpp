#include "providers/nbody/planets.hpp"
#include "providers/nbody/published.hpp"
#include "support/kernel_device.hpp"

namespace quern::testing::orbits {
namespace {

using nbody::Vector;

/// The same problem by another method, with a far smaller error.
System by_yoshida(const System& bodies, nbody::SimulationOptions options, double time) {
    options.integrator = nbody::Integrator::yoshida4;
    options.dt = 2e-4;
    return after(time, start(bodies, options));
}

/// The errors at that step and at half of it.
std::array<double, 2> errors_of(const System& bodies, nbody::SimulationOptions options,
                                double time) {
    const auto expected = by_yoshida(bodies, options, time);
    const double coarse = furthest_apart(after(time, start(bodies, options)), expected);
    options.dt /= 2;
    return {coarse, furthest_apart(after(time, start(bodies, options)), expected)};
}

} // namespace

TEST_CASE("the outer planets keep their energy, four times better at half the step") {
    NEEDS_PUBLISHED_BODIES();
    const auto worst_at = [bodies = published_bodies("outer_solar_system_hairer.csv")](double dt) {
        auto simulation = start(bodies, by_map(dt, {2.95912208286e-4}));
        const double first = simulation.invariants().energy.total();
        double worst = 0;
        for (int k = 1; k <= 1000; ++k) {
            simulation.advance_to(k * 4332.6);
            worst = worse(worst, std::abs(simulation.invariants().energy.total() / first - 1));
        }
        return worst;
    };
    const double error = worst_at(53);
    // The corrector leaves only terms in the square of the masses.
    CHECK(error < 1e-9);
    CHECK(worst_at(106) / error == Approx(4).epsilon(0.05));
    CHECK(error / worst_at(26.5) == Approx(4).epsilon(0.05));
}

TEST_CASE("wisdom-holman follows planets in any order and frame") {
    auto bodies = small_system();
    const auto found = after(20.01, start(bodies, by_map(0.05)));
    CHECK(furthest_apart(found, by_yoshida(bodies, by_map(0), 20.01)) < 1e-6);

    std::ranges::reverse(bodies);
    for (auto& body : bodies) body.velocity[0] += 1000;
    auto other = after(20.01, start(bodies, by_map(0.05)));
    std::ranges::reverse(other);
    for (auto& body : other) body.position[0] -= 20010;
    CHECK(furthest_apart(found, other) < 1e-10);
}

TEST_CASE("the modified kick makes wisdom-holman of fourth order") {
    const auto bodies = small_system();
    const auto by = [&](nbody::Integrator integrator, double dt) {
        return after(20, start(bodies, {.integrator = integrator, .dt = dt}));
    };
    using enum nbody::Integrator;
    const auto expected = by(radau15, 0.1);
    const double fine = furthest_apart(by(wisdom_holman4, 0.025), expected);
    CHECK(furthest_apart(by(wisdom_holman4, 0.05), expected) / fine > 12);
    CHECK(fine < furthest_apart(by(wisdom_holman, 0.025), expected) / 20);
}

TEST_CASE("wisdom-holman retraces its steps") {
    auto simulation = start(small_system(), by_map(0.1));
    simulation.advance_to(30.03);
    CHECK(furthest_apart(after(0, simulation), small_system()) < 1e-11);
}

TEST_CASE("wisdom-holman is of second order with forces and softening") {
    auto options = by_map(0.04);
    SECTION("a drag in the given frame, and a push that depends on time and place") {
        options.forces = {{.on_host =
                               [](double, const nbody::HostBodies& now, std::span<Vector> a) {
                                   for (std::size_t i = 0; i < a.size(); ++i)
                                       for (std::size_t k = 0; k < 3; ++k)
                                           a[i][k] -= 0.02 * now.velocities[i][k];
                               }},
                          {.on_host =
                               [](double t, const nbody::HostBodies& now, std::span<Vector> a) {
                                   a[3][2] += 0.02 * std::cos(t) * now.positions[3][0];
                               },
                           .depends_on_velocity = false}};
    }
    SECTION("softening") { options.gravity.softening = 0.1; }
    const auto [coarse, fine] = errors_of(small_system(), options, 4);
    CHECK(coarse / fine > 3.8);
}

TEST_CASE("wisdom-holman takes its kicks from the tree") {
    auto options = by_map(0.05);
    const auto direct = after(2, start(small_system(), options));
    options.summation = nbody::Summation::tree;
    auto simulation = start(small_system(), options);
    CHECK(simulation.operation() == "nbody.tree_accelerations");
    CHECK(furthest_apart(after(2, simulation), direct) < 1e-6);
}

TEST_CASE("with no dominant mass wisdom-holman warns, and is of second order") {
    // The figure eight, on which each body passes through the centre of the other two.
    const System eight{{1, {0.97000436, -0.24308753, 0}, {0.466203685, 0.43236573, 0}},
                       {1, {-0.97000436, 0.24308753, 0}, {0.466203685, 0.43236573, 0}},
                       {1, {}, {-0.93240737, -0.86473146, 0}}};
    const auto [coarse, fine] = errors_of(eight, by_map(0.01), 6);
    CHECK(coarse < 2e-3);
    CHECK(coarse / fine == Approx(4).epsilon(0.03));

    std::string heard;
    const Runtime runtime({.log = [&](LogLevel, std::string_view text) { heard += text; }});
    start(small_system(), by_map(0.1), f64, runtime.host());
    CHECK_THAT(heard, !Catch::Contains("dominant"));
    start(eight, by_map(0.1), f64, runtime.host());
    CHECK_THAT(heard, Catch::Contains("33% of the total"));
}

TEST_CASE("a moon gets a warning from wisdom-holman, and a step that follows it") {
    const Body sun{1};
    const auto planet = nbody::body_from({1}, 3e-6, sun);
    const System bodies{sun, planet, nbody::body_from({0.0026}, 4e-8, planet)};
    std::string heard;
    const Runtime runtime({.log = [&](LogLevel, std::string_view text) { heard += text; }});
    const auto found = after(3, start(bodies, by_map(0), f64, runtime.host()));
    CHECK_THAT(heard, Catch::Contains("id 2 orbits that with id 1"));
    CHECK(furthest_apart(found, by_yoshida(bodies, by_map(0), 3)) < 0.0026 / 10);
}

TEST_CASE("under wisdom-holman, bodies on which nothing pulls go straight") {
    const Body lone{2, {1, 2, 3}, {0.5, 0, -1}};
    CHECK(gap(after(3, start({lone}, by_map(0.4)))[0].position, {2.5, 2, 0}) < 1e-14);
    const auto dust = after(2, start({{0, {1, 0, 0}, {-1, 0, 0}}, {}, {}}, by_map(0.4)));
    CHECK(furthest_apart(dust, {{0, {-1, 0, 0}}, {}, {}}) < 1e-14);
}

TEST_CASE("the step that wisdom-holman chooses suits the quickest pericentre") {
    const auto chosen = [](double e) {
        const System bodies{{1e-9}, {1}, {1e-9}};
        return start(on_orbits(bodies, std::vector<Elements>{{9}, {}, {1, e, 0, 0, 0, 2}}),
                     by_map(0))
            .dt();
    };
    CHECK(chosen(0) <= 2 * pi / 20);
    CHECK(chosen(0) > pi / 20);
    CHECK(chosen(0.9) <= 2 * pi / 20 * std::sqrt(1e-3 / 1.9));
    CHECK(chosen(0.9) > pi / 20 * std::sqrt(1e-3 / 1.9));
}

TEST_CASE("wisdom-holman goes on bit for bit after a look, a failure or a save") {
    int calls_left = -1;
    auto options = by_map(0.07);
    options.forces = {{.on_host = [&](double, const nbody::HostBodies&, std::span<Vector> a) {
        if (calls_left-- == 0) throw Cancelled("enough");
        a[0][0] += 1e-4;
    }}};
    const auto expected = after(7, start(small_system(), options));

    auto simulation = start(small_system(), options);
    for (const int calls : {0, 9, 33, 50}) {
        calls_left = calls;
        CHECK_THROWS_AS(simulation.advance_to(7), Cancelled);
    }
    simulation.advance_to(3.333);
    nbody::Simulation resumed(simulation.save(), default_host(), options.forces);
    CHECK(furthest_apart(after(7, resumed), expected) == 0);

    auto damaged = simulation.save();
    damaged.items["stepper.levels"] = Tensor::from<Index>({1, 1, 0, 1, 9, 2}, {6});
    CHECK_THROWS_WITH(nbody::Simulation(damaged, default_host(), options.forces),
                      Catch::Contains("order of the orbits"));
    CHECK(furthest_apart(after(7, simulation), expected) == 0);
}

TEST_CASE("many test particles move as each does alone, on any number of threads") {
    auto bodies = small_system();
    Dice dice;
    for (int i = 0; i < 5000; ++i)
        bodies.push_back(body_from(dice.orbit(dice(5, 9), dice(0, 0.5)), 0, bodies[2]));
    const auto with = [&](int threads) {
        return after(2, start(bodies, by_map(0.1), f64, Runtime({.threads = threads}).host()));
    };
    const auto found = with(3);
    CHECK(furthest_apart(found, with(1)) == 0);
    auto few = small_system();
    few.push_back(bodies.back());
    CHECK(mismatch(after(2, start(few, by_map(0.1))).back(), found.back()) < 1e-13);
}

TEST_CASE("wisdom-holman gives the same orbits on a device") {
    const bool is_full = std::getenv("QUERN_TEST_FULL") != nullptr;
    SKIP_UNLESS(is_full, "its kernels are slow to build; set QUERN_TEST_FULL=1");
    const std::string name = GENERATE("opencl", "stand-in");
    SKIP_UNLESS(std::ranges::count(KernelDevice::names(), name) > 0, "there is no " + name);
    const KernelDevice where(name);
    const auto& device = where.device();
    CAPTURE(name);
    const auto expected = after(2.02, start(small_system(), by_map(0.1)));
    for (const DType dtype : {f32, f64}) {
        auto simulation = start(small_system(), by_map(0.1), dtype, device);
        simulation.advance_steps(10);
        const double limit = dtype == f32 ? 2e-5 : 1e-13;
        CHECK(furthest_apart(after(2.02, nbody::Simulation(simulation.save(), default_host())),
                             expected) < limit);
        CHECK(furthest_apart(after(2.02, simulation), expected) < limit);
    }
}

} // namespace quern::testing::orbits
