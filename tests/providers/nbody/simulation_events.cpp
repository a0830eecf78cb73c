#include "providers/nbody/simulated.hpp"

#include <quern/nbody/generators.hpp>

namespace quern::testing::simulated {

TEST_CASE("each passage is reported once, with its least distance and time") {
    WITH_EVERY_INTEGRATOR();
    const double sign = GENERATE(1, -1);
    auto simulation =
        simulate(comet(0.7, 0.35), {.integrator = integrator, .dt = 5e-4, .encounters = {0.6}});
    simulation.advance_to(sign * 3 * turn);
    CHECK(simulation.event_count(Kind::collision) == 3);
    const auto encounters = events_of(simulation, Kind::encounter);
    REQUIRE(encounters.size() == 3);
    for (double orbits = 0.5; const auto& event : encounters) {
        CHECK(event.time == within(2e-3, sign * turn * orbits++));
        CHECK(event.distance == within(5e-4, 0.3));
        CHECK(std::pair(event.first, event.second) == std::pair<Index, Index>(0, 1));
    }
}

TEST_CASE("fast bodies do not tunnel through each other") {
    WITH_EVERY_INTEGRATOR();
    const double apart = GENERATE(0.9e-3, 1.1e-3);
    auto simulation =
        simulate(oncoming(1e-15, apart, 0.5e-3), {.integrator = integrator, .dt = 0.02});
    simulation.advance_to(2);
    CHECK(simulation.event_count(Kind::collision) == (apart < 1e-3 ? 1 : 0));
}

TEST_CASE("the chord of a coarse step is not taken for the orbit") {
    // The chords come within 0.955, and the orbits that these two compute no nearer than 1.
    const auto integrator = GENERATE(Integrator::leapfrog, Integrator::wisdom_holman);
    auto simulation = simulate(comet(0, 0.97), {.integrator = integrator, .dt = 0.6});
    simulation.advance_to(10 * turn);
    CHECK(simulation.event_count(Kind::collision) == 0);
}

TEST_CASE("a pericentre that lies wholly within a step is found") {
    const double radius = GENERATE(0.9e-3, 1.1e-3);
    auto simulation =
        simulate(comet(0.999, radius), {.dt = 0.01, .encounters = {0, OnEncounter::stop}});
    const auto event = simulation.advance_to(turn / 2 + 0.02);
    REQUIRE(event.has_value() == (radius > 1e-3));
    if (event) CHECK(event->time == within(2e-3, turn / 2));
}

TEST_CASE("among many bodies the encounters are those of the straight lines") {
    const auto list = nbody::list_of(nbody::plummer(400, GENERATE(1, 2)));
    auto simulation = simulate(list, {.gravity = {0}, .dt = 0.25, .encounters = {0.05}});
    simulation.advance_to(2);
    std::map<std::pair<Index, Index>, double> expected;
    for (Index j = 0; j < 400; ++j) {
        for (Index i = 0; i < j; ++i) {
            nbody::Vector r{};
            nbody::Vector u{};
            for (std::size_t k = 0; k < 3; ++k) {
                r[k] = list[i].position[k] - list[j].position[k];
                u[k] = list[i].velocity[k] - list[j].velocity[k];
            }
            const double t = std::clamp(
                -(r[0] * u[0] + r[1] * u[1] + r[2] * u[2]) / (gap(u) * gap(u)), 0.0, 2.0);
            if (const double least = gap(r, {-t * u[0], -t * u[1], -t * u[2]}); least <= 0.05)
                expected[{i, j}] = least;
        }
    }
    REQUIRE(expected.size() > 20);
    REQUIRE(simulation.events().size() == expected.size());
    for (const auto& event : simulation.events())
        CHECK(event.distance == within(1e-12, expected[{event.first, event.second}]));
}

TEST_CASE("a passage that a fixed step does not resolve is reported, unless all are ignored") {
    const auto count = [](const List& list, const SimulationOptions& options) {
        auto simulation = simulate(list, options);
        simulation.advance_to(3.5);
        return simulation.event_count(Kind::unresolved);
    };
    CHECK(count(comet(0.99), {.dt = 1e-3}) == 1);
    CHECK(count(comet(0.99), {.dt = 1e-4}) == 0);
    CHECK(count(comet(0.99), {.gravity = {.softening = 0.1}, .dt = 1e-3}) == 0);
    CHECK(count(comet(0.99), {.dt = 1e-3, .encounters = {1, OnEncounter::ignore}}) == 0);
    CHECK(count(oncoming(1e-4, 1e-3), {.dt = 5e-3}) == 1);
    CHECK(count(oncoming(1e-9, 1e-3), {.dt = 5e-3}) == 0);
}

TEST_CASE("an unresolved binary is found in a cluster, and a particle among many") {
    auto cluster = nbody::list_of(nbody::plummer(300, 1));
    cluster[7] = {0.01, {5, 0, 0}, {0, 0.71, 0}};
    cluster[9] = {0.01, {5.01, 0, 0}, {0, -0.71, 0}};
    List swarm = comet(0.99);
    swarm[1] = {0, {0.1, 0.003, 0}, {-4, 0, 0}};
    for (int k = 0; k < 2000; ++k) swarm.push_back({0, {3.0 + k, 0, 0}});
    for (const auto& [list, first] : {std::pair(cluster, 7), std::pair(swarm, 0)}) {
        auto simulation = simulate(list, {.dt = 0.005});
        simulation.advance_steps(20);
        CHECK(std::ranges::count(simulation.events(), first, &Event::first) == 1);
        CHECK(simulation.events().size() < 5);
    }
}

TEST_CASE("only the first events are kept, but all are counted") {
    auto simulation = simulate(nbody::list_of(nbody::plummer(450, 1)),
                               {.gravity = {0}, .dt = 1e-3, .encounters = {1e6}});
    simulation.advance_steps(1);
    CHECK(simulation.events().size() == 100'000);
    CHECK(simulation.event_count(Kind::encounter) == 450 * 449 / 2);
}

TEST_CASE("a long step of Wisdom-Holman's hides no pericentre, of an ellipse or a hyperbola") {
    const double e = GENERATE(0.99, 1.0, 1.5, 8.0);
    const double dt = GENERATE(0.07, 0.3, 1.1);
    const double radius = GENERATE(0.0099, 0.0101);
    CAPTURE(e, dt, radius);
    const SimulationOptions options{.integrator = Integrator::wisdom_holman, .dt = dt};
    auto to_start = simulate({{1}, {0, {0.01, 0, 0}, {0, std::sqrt((1 + e) / 0.01), 0}}}, options);
    to_start.advance_to(-1.5);
    auto list = list_of(to_start);
    list[0].radius = radius;
    auto simulation = simulate(list, options);
    simulation.advance_to(2.5);
    REQUIRE(simulation.events().size() == (radius > 0.01 ? 1 : 0));
    for (const auto& event : simulation.events()) {
        CHECK(event.time == within(1e-8, 1.5));
        CHECK(event.distance == within(1e-8, 0.01));
    }
}

TEST_CASE("a pass within a Hill radius is unresolved for Wisdom-Holman, but no pericentre is") {
    const SimulationOptions options{.integrator = Integrator::wisdom_holman, .dt = 0.01};
    // The Hill radius is 0.0087, and they pass too fast to be deflected much.
    const double apart = GENERATE(0.007, 0.011);
    auto passing = simulate(oncoming(1e-6, apart), options);
    passing.advance_to(2);
    CHECK(passing.event_count(Kind::unresolved) == (apart < 0.0087 ? 1 : 0));

    auto grazing = simulate(comet(0.999), options);
    grazing.advance_to(turn);
    CHECK(grazing.events().empty());
}

TEST_CASE("each of many orbits within one step of Hermite's is seen") {
    auto simulation =
        simulate(comet(0.7), {.integrator = Integrator::hermite, .dt = 32, .encounters = {0.5}});
    simulation.advance_steps(1);
    REQUIRE(simulation.events().size() == 5);
    CHECK(simulation.events()[4].time == within(0.02, 4.5 * turn));
    CHECK(simulation.events()[4].distance == within(1e-3, 0.3));
}

TEST_CASE("the steps that are not looked at hold no event") {
    // With a force of the user's own nothing can be foreseen, so every step is looked at.
    const auto integrator = GENERATE(Integrator::leapfrog, Integrator::yoshida4);
    const auto list = nbody::list_of(nbody::plummer(6, GENERATE(range(1, 9))));
    SimulationOptions options{.integrator = integrator,
                              .gravity = {.softening = 0.02},
                              .dt = 2e-3,
                              .encounters = {0.3},
                              .escapes = {1.5, OnEscape::report}};
    auto sparing = simulate(list, options);
    options.forces = {{.on_host = [](double, const auto&, auto) {}, .depends_on_velocity = false}};
    auto thorough = simulate(list, options);
    sparing.advance_to(5);
    thorough.advance_to(5);
    CHECK_FALSE(sparing.events().empty());
    check_same(sparing, thorough);
}

} // namespace quern::testing::simulated
