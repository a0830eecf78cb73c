#include "providers/nbody/adaptive.hpp"

#include <random>

namespace quern::testing::simulated {

TEST_CASE("radau15 keeps the outer planets' energy to 1e-14 over 1,000 orbits of Jupiter") {
    NEEDS_PUBLISHED_BODIES();
    const int seed = GENERATE(range(0, std::getenv("QUERN_TEST_FULL") ? 64 : 4));
    CAPTURE(seed);
    const double G = 2.95912208286e-4;
    auto list = published_bodies("outer_solar_system_hairer.csv");
    std::mt19937 random(seed);
    for (auto& body : list) {
        if (seed > 0) body.position[0] *= 1 + std::uniform_real_distribution(-1e-3, 1e-3)(random);
        if (seed % 4 == 1) body.position[1] -= 50;
        if (seed % 4 == 2) body.velocity[0] -= 1e-5;
    }
    // Rounded constants do most harm where all steps are equal.
    SimulationOptions options{.integrator = Integrator::radau15, .gravity = {G}, .dt = 120.1};
    if (seed % 4 == 3) options.accuracy = 0;
    CHECK(energy_change(list, advanced(list, options, 4332.59e3), G) < 1e-14);
}

TEST_CASE("radau15's energy does not drift, even with long steps") {
    // A bias of one rounding in a constant would give some 5e-14.
    const SimulationOptions options{.integrator = Integrator::radau15, .accuracy = 1e-6};
    const auto start = twin_stars(0.01);
    CHECK(energy_change(start, advanced(start, options, 4000 * turn)) < 2e-14);
}

TEST_CASE("radau15 ends the Pythagorean problem as published") {
    NEEDS_PUBLISHED_BODIES();
    const auto start = published_bodies("pythagorean_burrau.csv");
    const auto end = advanced(start, {.integrator = Integrator::radau15}, 70);
    CHECK(gap(end[0].position, {7, 20, 0}) < 0.5);
    CHECK(precise_energy({end[1], end[2]}) < 0);
    CHECK(energy_change(start, end) < 1e-11);
}

TEST_CASE("radau15 closes an orbit of eccentricity 0.999999") {
    const auto start = GENERATE(comet(0.999999), twin_stars(0.999999, 100));
    const double time = GENERATE(10, -10) * turn;
    CHECK(gap(advanced(start, {.integrator = Integrator::radau15}, time), start) < 1e-7);
}

TEST_CASE("radau15 keeps the digits of a tight binary far from the origin") {
    const auto start = twin_stars(0.5, 0x1p40);
    const auto end = advanced(start, {.integrator = Integrator::radau15}, 10 * turn);
    CHECK(gap(end[0].velocity, start[0].velocity) < 1e-12);
}

TEST_CASE("radau15 is of order 15 with fixed steps") {
    const auto error = [](int steps_a_turn) {
        const SimulationOptions options{
            .integrator = Integrator::radau15, .dt = turn / steps_a_turn, .accuracy = 0};
        return energy_change(twin_stars(0.05), advanced(twin_stars(0.05), options, 100 * turn));
    };
    CHECK(std::log2(error(4) / error(8)) == within(1, 15));
}

TEST_CASE("radau15 cuts down a first step that is far too long, and lengthens one too short") {
    const SimulationOptions options{.integrator = Integrator::radau15, .dt = GENERATE(1e9, 1e-12)};
    auto simulation = simulate(twin_stars(0.5), options);
    simulation.advance_to(turn);
    CHECK(gap(list_of(simulation), twin_stars(0.5)) < 1e-13);
    simulation.advance_steps(1);
    CHECK(simulation.steps() < 120);
}

TEST_CASE("radau15 finds the moment at which a force sets in") {
    const auto late = push_by([](double t, double, double) { return t > 0.3 ? 1.0 : 0.0; });
    const double dt = GENERATE(0.01, 0.301, 1.0);
    const auto end =
        advanced({{1}}, {.integrator = Integrator::radau15, .dt = dt, .forces = {late}}, 1);
    CHECK(end[0].position[0] == within(1e-14, 0.7 * 0.7 / 2));
}

TEST_CASE("radau15 says which force it cannot follow") {
    const auto run = [](const nbody::Force& force) {
        advanced({{1, {}, {1, 0, 0}}},
                 {.integrator = Integrator::radau15, .dt = 0.1, .forces = {force}}, 2);
    };
    CHECK_THROWS_WITH(run(push_by([](double, double, double v) { return v > 0 ? -1.0 : 1.0; })),
                      Catch::Contains("no headway at time 1.0") && Catch::Contains("id 0"));
    CHECK_THROWS_WITH(
        run(push_by([](double t, double, double) { return t > 1 ? std::nan("") : 0; })),
        Catch::Contains("id 0 is not finite"));
    CHECK_THROWS_WITH(
        simulate(planets(), {.integrator = Integrator::radau15, .summation = Summation::tree}),
        Catch::Contains("direct summation"));
}

} // namespace quern::testing::simulated
