#include "providers/nbody/simulated.hpp"

#include <quern/nbody/generators.hpp>

namespace quern::testing::simulated {
namespace {

/// When `comet(e)` has come in to this distance.
double time_of_fall_to(double distance, double e) {
    const double anomaly = std::acos((1 - distance) / e);
    return turn / 2 - (anomaly - e * std::sin(anomaly));
}

} // namespace

TEST_CASE("a stop stands at the contact, comes once, and changes no orbit") {
    WITH_EVERY_INTEGRATOR();
    const double look = GENERATE(100.0, 0.00037);
    SimulationOptions options{.integrator = integrator, .dt = 1e-3, .encounters = {0.6}};
    auto reported = simulate(comet(0.7), options);
    reported.advance_to(10);
    options.encounters.action = OnEncounter::stop;
    auto simulation = simulate(comet(0.7), options);
    const double first = time_of_fall_to(0.6, 0.7);
    int stops = 0;
    while (simulation.time() < 10) {
        const double now = simulation.time();
        const double next = std::abs(now - first) < 0.01 ? now + look
                            : now < first                ? std::max(first - 0.009, now + look)
                                                         : 10;
        const auto event = simulation.advance_to(std::min(next, 10.0));
        if (!event) continue;
        CHECK(event->time == within(1e-3, first + turn * stops++));
        CHECK(simulation.time() == event->time);
        CHECK(gap(list_of(simulation)[1].position) == within(3e-4, 0.6));
        REQUIRE(simulation.event_count(Kind::encounter) == stops);
    }
    CHECK(stops == 2);
    check_same(simulation, reported);
}

TEST_CASE("an event in the part of a step is neither lost nor doubled") {
    const auto action = GENERATE(OnEncounter::report, OnEncounter::merge);
    const SimulationOptions options{.gravity = {0}, .dt = 1, .encounters = {0, action}};
    const List pair{{1, {-2.5, 0, 0}, {1, 0, 0}, 0.1}, {2, {}, {}, 0.1}};
    auto simulation = simulate(pair, options);
    for (const double time : {2.2, 2.4, 2.1, 2.9, 3.0, 3.5}) {
        simulation.advance_to(time);
        CHECK(simulation.events().size() == (time > 2.3 ? 1 : 0));
    }
    auto straight = simulate(pair, options);
    straight.advance_to(3.5);
    check_same(simulation, straight);

    auto changed = simulate(pair, options);
    changed.advance_to(2.45);
    changed.add({1, {0, 9, 0}});
    changed.advance_to(5);
    CHECK(changed.events().size() == 1);
}

TEST_CASE("a merger keeps mass, momentum, volume and the heavier id, and books the energy") {
    WITH_EVERY_INTEGRATOR();
    auto simulation =
        simulate(oncoming(1e-6, 0, 0.02),
                 {.integrator = integrator, .dt = 1e-3, .encounters = {0, OnEncounter::merge}});
    const auto before = simulation.invariants();
    simulation.advance_to(1.7);
    REQUIRE(simulation.ids() == std::vector<Index>{0, 2});
    CHECK(list_of(simulation)[1].mass == Approx(3e-6).epsilon(1e-15));
    CHECK(list_of(simulation)[1].radius == Approx(0.02 * std::cbrt(2)).epsilon(1e-15));
    const auto after = simulation.invariants();
    CHECK(gap(after.momentum, before.momentum) < 1e-12);
    CHECK(after.energy_removed == Approx(4e-6 / 3).epsilon(0.01));
    CHECK(after.energy.total() + after.energy_removed ==
          Approx(before.energy.total()).epsilon(1e-5));
    const auto mergers = events_of(simulation, Kind::merger);
    REQUIRE(mergers.size() == 1);
    CHECK(std::pair(mergers[0].first, mergers[0].second) == std::pair<Index, Index>(2, 1));
    CHECK(mergers[0].time == within(1e-3, turn / 4 - 0.02));
}

TEST_CASE("a chain merges in one step, but a test particle links no two bodies") {
    const SimulationOptions options{
        .gravity = {0}, .dt = 1, .encounters = {1.1, OnEncounter::merge}};
    auto chain =
        simulate({{1, {0, 0, 0}}, {1, {1, 0, 0}}, {1.5, {2, 0, 0}}, {4, {3, 0, 0}}}, options);
    chain.advance_steps(1);
    CHECK(events_of(chain) ==
          "merger of 0 and 1 at 0: 1\nmerger of 0 and 2 at 0: 1\nmerger of 3 and 0 at 0: 1\n");
    CHECK(gap(list_of(chain), {{7.5, {16 / 7.5, 0, 0}}}) < 1e-15);

    auto apart =
        simulate({{1, {0, 0, 0}}, {0, {1, 0, 0}}, {1, {2, 0, 0}}, {0, {1, 1, 0}}}, options);
    apart.advance_steps(1);
    CHECK(apart.ids() == std::vector<Index>{0, 2, 3});
}

TEST_CASE("the energy is booked where hundreds of bodies merge or leave at once") {
    Simulation simulation(nbody::plummer(1500, 3),
                          {.dt = 1e-9,
                           .encounters = {GENERATE(0.03, 0.1), OnEncounter::merge},
                           .escapes = {2, OnEscape::remove}});
    const double before = simulation.invariants().energy.total();
    simulation.advance_steps(1);
    CHECK(simulation.count() ==
          1500 - simulation.event_count(Kind::merger) - simulation.event_count(Kind::escape));
    const auto after = simulation.invariants();
    CHECK(std::abs(after.energy_removed) > 1e-3);
    CHECK(after.energy.total() + after.energy_removed == Approx(before).epsilon(1e-12));
}

TEST_CASE("an escape is reported, removed or stopped at") {
    WITH_EVERY_INTEGRATOR();
    const auto action = GENERATE(OnEscape::report, OnEscape::remove, OnEscape::stop);
    // Straight out at the speed of escape, from a star that moves.
    const List pair{{1, {}, {0, 5, 0}}, {0, {2, 0, 0}, {1, 5, 0}}};
    auto simulation =
        simulate(pair, {.integrator = integrator, .dt = 0.01, .escapes = {8, action}});
    const auto stop = simulation.advance_to(20);
    CHECK(stop.has_value() == (action == OnEscape::stop));
    if (stop) CHECK(list_of(simulation)[1].position[0] == within(1e-3, 8));
    CHECK_FALSE(simulation.advance_to(20));
    CHECK(simulation.count() == (action == OnEscape::remove ? 1 : 2));
    REQUIRE(simulation.events().size() == 1);
    CHECK(simulation.events()[0].first == 1);
    CHECK(simulation.events()[0].time == within(1e-3, 28.0 / 3));
}

TEST_CASE("two escapes at one moment each stop the simulation") {
    const double start = GENERATE(1, 7);
    auto simulation =
        simulate({{1}, {0, {start, 0, 0}, {1, 0, 0}}, {0, {-start, 0, 0}, {-1, 0, 0}}},
                 {.gravity = {0}, .dt = 0.3, .escapes = {5}});
    const bool removes = GENERATE(false, true);
    for (const Index id : {1, 2}) {
        const auto event = simulation.advance_to(9).value_or(Event{});
        CHECK(event.first == id);
        CHECK(simulation.time() == within(1e-12, std::max(5 - start, 0.0)));
        CHECK(simulation.event_count(Kind::escape) == id);
        if (removes) simulation.remove(id);
    }
    CHECK_FALSE(simulation.advance_to(9));
    CHECK(simulation.event_count(Kind::escape) == 2);
}

TEST_CASE("two bodies that fall straight into each other merge") {
    WITH_EVERY_INTEGRATOR();
    auto simulation = simulate({{1, {-1, 0, 0}, {}, 0.01}, {3, {1, 0, 0}, {}, 0.01}},
                               {.integrator = integrator, .encounters = {0, OnEncounter::merge}});
    simulation.advance_to(3);
    CHECK(gap(list_of(simulation), {{4, {0.5, 0, 0}}}) < 1e-7);
    CHECK(events_of(simulation, Kind::merger).at(0).time == within(1e-3, turn / 4));
}

} // namespace quern::testing::simulated
