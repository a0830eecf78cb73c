#include "providers/nbody/simulated.hpp"

#include <quern/nbody/generators.hpp>
#include <quern/nbody/time_step.hpp>
#include <quern/tensor/elementwise.hpp>

namespace quern::testing::simulated {
namespace {

/// The radii that hold a tenth, a half and three quarters of equal masses.
std::array<double, 3> lagrangian_radii(const List& list) {
    std::vector<double> radii;
    for (const auto& body : list) radii.push_back(gap(body.position));
    std::ranges::sort(radii);
    return {radii[radii.size() / 10], radii[radii.size() / 2], radii[radii.size() * 3 / 4]};
}

} // namespace

TEST_CASE("a drag slows a body as the closed form says") {
    WITH_EVERY_INTEGRATOR();
    nbody::Force drag;
    if (GENERATE(true, false))
        drag.on_tensors = [](double, const nbody::Bodies& now) { return -0.5 * now.velocities; };
    else
        drag.on_host = [](double, const nbody::HostBodies& now, std::span<nbody::Vector> a) {
            for (std::size_t k = 0; k < 3; ++k) a[0][k] -= 0.5 * now.velocities[0][k];
        };
    auto simulation =
        simulate({{1, {}, {3, 0, 0}}}, {.integrator = integrator, .dt = 0.01, .forces = {drag}});
    simulation.advance_to(2);
    const double left = std::exp(-1.0);
    CHECK(gap(list_of(simulation), {{1, {6 * (1 - left), 0, 0}, {3 * left, 0, 0}}}) < 1e-4);
}

TEST_CASE("a magnetic force and one that grows with time give the closed form") {
    WITH_EVERY_INTEGRATOR();
    const nbody::Force magnetic{.on_host = [](double, const auto& now, auto a) {
        a[0][0] += now.velocities[0][1];
        a[0][1] -= now.velocities[0][0];
    }};
    const nbody::Force rising{.on_host = [](double time, const auto&, auto a) { a[0][2] += time; },
                              .depends_on_velocity = false};
    auto simulation =
        simulate({{1, {}, {1, 0, 0}}},
                 {.integrator = integrator, .dt = 0.005, .forces = {magnetic, rising}});
    simulation.advance_to(3.001);
    const double t = 3.001;
    CHECK(gap(list_of(simulation), {{1,
                                     {std::sin(t), std::cos(t) - 1, t * t * t / 6},
                                     {std::cos(t), -std::sin(t), t * t / 2}}}) < 1e-4);
}

TEST_CASE("a Plummer sphere stays in equilibrium") {
    const auto summation = GENERATE(Summation::direct, Summation::tree);
    Simulation simulation(nbody::plummer(1500, 5),
                          {.gravity = {.softening = 0.03}, .summation = summation, .dt = 0.02});
    const double energy = simulation.invariants().energy.total();
    simulation.advance_to(4);
    const auto now = simulation.invariants().energy;
    CHECK(now.total() == Approx(energy).epsilon(1e-3));
    CHECK(now.kinetic / now.potential == Approx(-0.5).epsilon(0.06));
    const auto radii = lagrangian_radii(list_of(simulation));
    for (std::size_t k = 0; const double share : {0.1, 0.5, 0.75}) {
        const double scale = 3 * std::numbers::pi / 16;
        CHECK(radii.at(k++) ==
              Approx(scale / std::sqrt(std::pow(share, -2.0 / 3) - 1)).epsilon(0.1));
    }
}

TEST_CASE("the invariants of few bodies are right to the last digits") {
    const List pythagorean{{3, {1, 3, 0}}, {4, {-2, -1, 0}}, {5, {1, -1, 0}}, {0, {1, 3, 0}}};
    CHECK(simulate(pythagorean, {}).invariants().energy.total() == -769.0 / 60);
    const auto moving = simulate({{2, {1, 2, 3}, {4, 5, 7}}}, {}).invariants();
    CHECK(moving.energy.kinetic == 90);
    CHECK(moving.momentum == nbody::Vector{8, 10, 14});
    CHECK(moving.angular_momentum == nbody::Vector{-2, 10, -6});
}

TEST_CASE("the invariants of many bodies leave out test particles, and may come from the tree") {
    auto list = nbody::list_of(nbody::plummer(3000, 1));
    for (std::size_t i = 0; i < list.size(); i += 2) list[i].mass = 0;
    const double exact = nbody::energy(nbody::bodies_from(list)).potential;
    const auto by = [&](Summation summation) {
        return simulate(list, {.summation = summation, .dt = 1}).invariants().energy.potential;
    };
    CHECK(by(Summation::direct) == Approx(exact).epsilon(1e-13));
    CHECK(by(Summation::tree) == Approx(exact).epsilon(1e-5));
    CHECK(by(Summation::tree) != by(Summation::direct));
}

TEST_CASE("the summation goes by the number of bodies that have mass") {
    auto list = nbody::list_of(nbody::plummer(30'000, 1));
    const auto chosen = [&](Integrator integrator) {
        return simulate(list, {.integrator = integrator, .dt = 1}).options().summation;
    };
    for (const auto integrator : integrators) {
        const bool is_adaptive =
            integrator == Integrator::hermite || integrator == Integrator::radau15;
        CHECK(chosen(integrator) == (is_adaptive ? Summation::direct : Summation::tree));
    }
    for (std::size_t i = 3000; i < list.size(); ++i) list[i].mass = 0;
    CHECK(chosen(Integrator::leapfrog) == Summation::direct);
    CHECK(simulate(planets(), {}).operation().empty());
}

TEST_CASE("the chosen step closes an eccentric orbit, in any units") {
    WITH_EVERY_INTEGRATOR();
    const double e = GENERATE(0.0, 0.9, 0.99);
    const double unit = GENERATE(1.0, 1e9);
    CAPTURE(e, unit);
    auto list = comet(e);
    list[1].velocity[1] /= unit;
    auto simulation = simulate(list, {.integrator = integrator, .gravity = {1 / (unit * unit)}});
    simulation.advance_to(turn * unit);
    CHECK(gap(list_of(simulation)[1].position, list[1].position) < 5e-3);
    CHECK(static_cast<double>(simulation.steps()) < 1000 / std::pow(1 - e, 1.5));
    CHECK(simulation.events().empty());
}

TEST_CASE("the chosen step does not shrink with the size of a cluster") {
    for (const Index n : {1000, 100'000}) {
        const double dt = nbody::suitable_time_step(nbody::plummer(n, 2));
        CHECK(dt >= 0.002);
        CHECK(dt <= 0.01);
    }
}

TEST_CASE("the chosen step suits an inner planet among many particles, or one that is added") {
    List list{{1}};
    for (int k = 0; k < 1000; ++k)
        list.push_back({0,
                        {100 * std::cos(k), 100 * std::sin(k), 0},
                        {-0.1 * std::sin(k), 0.1 * std::cos(k), 0}});
    auto simulation = simulate(list, {});
    CHECK(simulation.dt() > 5);
    simulation.add({1e-6, {1, 0, 0}, {0, 1, 0}});
    CHECK(simulation.dt() <= 0.01);
}

} // namespace quern::testing::simulated
