// What the tests of Simulation share.
#pragma once

#include "providers/nbody/gap.hpp"

#include <quern/nbody/simulation.hpp>
#include <quern/runtime.hpp>

#include <catch2/catch.hpp>
#include <numbers>

namespace quern::testing::simulated {

using nbody::Body;
using nbody::Event;
using nbody::Integrator;
using nbody::OnEncounter;
using nbody::OnEscape;
using nbody::Simulation;
using nbody::SimulationOptions;
using nbody::Summation;
using testing::gap;
using Kind = Event::Kind;
using List = std::vector<Body>;

inline constexpr double turn = 2 * std::numbers::pi;

inline const std::vector<Integrator> integrators{Integrator::leapfrog, Integrator::yoshida4,
                                                 Integrator::hermite, Integrator::radau15,
                                                 Integrator::wisdom_holman};

/// Runs the rest of the test once for each `integrator`.
#define WITH_EVERY_INTEGRATOR()                                                                    \
    const auto integrator = GENERATE(from_range(integrators));                                     \
    CAPTURE(nbody::integrator_names.at(static_cast<std::size_t>(integrator)))

inline Simulation simulate(const List& list, SimulationOptions options) {
    return Simulation(nbody::bodies_from(list), std::move(options));
}

inline List list_of(const Simulation& simulation) { return nbody::list_of(simulation.bodies()); }

inline List planets() {
    return {{1, {0, 0, 0}, {0, -1e-3, 0}},
            {1e-3, {1, 0, 0}, {0, 1.05, 0.02}},
            {3e-4, {0, 2.1, 0.1}, {-0.68, 0, 0}},
            {0, {-3.5, 0, 0}, {0, -0.5, 0.1}}};
}

/// A test particle at the far point of an orbit with a = 1 about a unit mass. Its period is a turn.
inline List comet(double e, double radius_of_star = 0) {
    return {{.mass = 1, .radius = radius_of_star},
            {0, {1 + e, 0, 0}, {0, std::sqrt((1 - e) / (1 + e)), 0}}};
}

/// Two light planets on one circle in opposite directions, which pass at a quarter of a turn.
inline List oncoming(double mass, double apart, double radius = 0) {
    return {{1},
            {mass, {1, 0, 0}, {0, 1, 0}, radius},
            {2 * mass, {-1 - apart, 0, 0}, {0, 1 / std::sqrt(1 + apart), 0}, radius}};
}

/// Summed over masses, positions and velocities, so that a NaN stays.
inline double gap(const List& a, const List& b) {
    REQUIRE(a.size() == b.size());
    double sum = 0;
    for (std::size_t i = 0; i < a.size(); ++i)
        sum += std::abs(a[i].mass - b[i].mass) + gap(a[i].position, b[i].position) +
               gap(a[i].velocity, b[i].velocity);
    return sum;
}

/// With every digit.
inline std::string events_of(const Simulation& simulation) {
    std::string text;
    for (const auto& [kind, time, first, second, distance] : simulation.events())
        text += message("{} of {} and {} at {}: {}\n",
                        nbody::event_names.at(static_cast<std::size_t>(kind)), first, second, time,
                        distance);
    return text;
}

inline std::vector<Event> events_of(const Simulation& simulation, Kind kind) {
    std::vector<Event> events;
    std::ranges::copy_if(simulation.events(), std::back_inserter(events),
                         [kind](const Event& event) { return event.kind == kind; });
    return events;
}

inline void check_same(const Simulation& a, const Simulation& b) {
    CHECK(a.time() == b.time());
    CHECK(a.steps() == b.steps());
    CHECK(a.ids() == b.ids());
    CHECK(gap(list_of(a), list_of(b)) == 0);
    CHECK(events_of(a) == events_of(b));
    CHECK(a.invariants().energy_removed == b.invariants().energy_removed);
}

inline Approx within(double margin, double value) {
    return Approx(value).margin(margin).epsilon(0);
}

} // namespace quern::testing::simulated
