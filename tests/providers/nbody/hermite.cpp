#include "providers/nbody/adaptive.hpp"

#include <quern/nbody/generators.hpp>

namespace quern::testing::simulated {

TEST_CASE("hermite is of order 4, also with a force that depends on velocity and time") {
    const bool has_blocks = GENERATE(false, true);
    std::vector<nbody::Force> forces;
    if (GENERATE(false, true))
        forces = {push_by([](double t, double x, double v) { return std::sin(t) - x - v; })};
    auto list = planets();
    std::swap(list[0], list[1]);
    const auto exact = advanced(list, {.integrator = Integrator::radau15, .forces = forces}, 1);
    const auto error = [&](double step) {
        const SimulationOptions options{.integrator = Integrator::hermite,
                                        .dt = has_blocks ? 16 * step : step,
                                        .accuracy = has_blocks ? 16 * step * step : 0,
                                        .forces = forces};
        return gap(advanced(list, options, 1), exact);
    };
    CHECK(std::log2(error(1.0 / 128) / error(1.0 / 512)) / 2 == within(0.3, 4));
}

TEST_CASE("hermite keeps the energy of a cluster of 1,024 stars to 1e-6") {
    NEEDS_PUBLISHED_BODIES();
    const auto start = published_bodies("input1k");
    auto simulation = simulate(start, {.integrator = Integrator::hermite});
    simulation.advance_to(1);
    CHECK(simulation.operation() == "nbody.jerks");
    CHECK(energy_change(start, list_of(simulation)) < 1e-6);
    CHECK(simulation.interactions() < 1000.0 * 1024 * 1024);
}

TEST_CASE("hermite follows each star of a cluster with test particles as radau15 does") {
    auto list = nbody::list_of(nbody::plummer(150, GENERATE(1, 2)));
    for (std::size_t i = 0; i < list.size(); i += 3) list[i].mass = 0;
    const auto exact = advanced(list, {.integrator = Integrator::radau15}, 0.3);
    const auto found = advanced(list, {.integrator = Integrator::hermite, .accuracy = 1e-3}, 0.3);
    CHECK(gap(found, exact) < 1e-5);
}

TEST_CASE("in hermite a hard binary does not shorten the steps of the others") {
    const auto list = with_onlookers(twin_stars(0.9), 1000);
    auto simulation = simulate(list, {.integrator = Integrator::hermite, .dt = turn});
    simulation.advance_steps(1);
    const double at_first = simulation.interactions();
    simulation.advance_steps(1);
    CHECK(simulation.time() == 2 * turn);
    CHECK(gap(list_of(simulation)[0].position, list[0].position) < 1e-4);
    // Shared steps would be some thousands, and the binary's own are about 500.
    CHECK(simulation.interactions() - at_first < 20.0 * 1002 * 1002);
}

TEST_CASE("hermite brings all bodies to a merger within its step") {
    auto list = twin_stars(1);
    for (auto& body : list) body.radius = 0.01;
    list.push_back({0, {0, 1e6, 0}, {1, 0, 0}});
    auto simulation = simulate(
        list, {.integrator = Integrator::hermite, .dt = 8, .encounters = {0, OnEncounter::merge}});
    simulation.advance_steps(1);
    REQUIRE(simulation.count() == 2);
    CHECK(simulation.time() == within(0.01, turn / 2));
    CHECK(list_of(simulation)[1].position[0] == within(1e-9, simulation.time()));
}

} // namespace quern::testing::simulated
