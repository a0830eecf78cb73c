#include "providers/nbody/simulated.hpp"

#include <quern/nbody/generators.hpp>

namespace quern::testing::simulated {

TEST_CASE("looking at a simulation changes no bit of its orbits") {
    WITH_EVERY_INTEGRATOR();
    const double sign = GENERATE(1, -1);
    const SimulationOptions options{.integrator = integrator, .dt = 0.01};
    auto left_alone = simulate(planets(), options);
    left_alone.advance_to(sign * 3.1415);
    auto watched = simulate(planets(), options);
    for (int look = 1; look < 400; ++look) {
        const double time = sign * 0.0077 * look;
        watched.advance_to(time);
        REQUIRE(watched.time() == time);
        watched.invariants();
        watched.save();
    }
    watched.advance_to(sign * 3.1415);
    check_same(watched, left_alone);
}

TEST_CASE("a time between two steps is reached exactly") {
    WITH_EVERY_INTEGRATOR();
    auto simulation = simulate(comet(0), {.integrator = integrator, .dt = 0.003, .time = 10});
    simulation.advance_to(11);
    CHECK(gap(list_of(simulation)[1].position, {std::cos(1.0), std::sin(1.0), 0}) < 1e-5);
}

TEST_CASE("a time within rounding of a step is that step") {
    auto simulation = simulate(planets(), {.dt = 0.01});
    auto by_steps = simulate(planets(), {.dt = 0.01});
    for (Index k = 1; k <= 300; ++k) {
        simulation.advance_to(static_cast<double>(k) / 100);
        REQUIRE(simulation.steps() == k);
    }
    by_steps.advance_steps(300);
    check_same(simulation, by_steps);
    by_steps.advance_steps(99'700);
    CHECK(by_steps.time() == 100'000 * 0.01);
}

TEST_CASE("the time is the sum of the steps, however small they are beside it") {
    // A plain sum would round each step to a ten-millionth.
    auto simulation =
        simulate(comet(0.5), {.integrator = Integrator::radau15, .dt = 0.1, .time = 1e9});
    simulation.advance_to(1e9 + 100);
    auto from_zero = simulate(comet(0.5), {.integrator = Integrator::radau15, .dt = 0.1});
    from_zero.advance_to(100);
    CHECK(gap(list_of(simulation), list_of(from_zero)) < 1e-10);
}

TEST_CASE("whole steps stop short of a limit, and finish a part of one") {
    auto simulation = simulate(planets(), {.dt = 0.01});
    simulation.advance_steps(100, 0.07);
    CHECK(simulation.steps() == 7);
    simulation.advance_to(0.075);
    CHECK(simulation.steps() == 8);
    simulation.advance_steps(100, 0.079);
    CHECK(simulation.time() == 0.075);
    simulation.advance_steps(1);
    CHECK(simulation.time() == 0.08);
    CHECK(simulation.steps() == 8);

    auto backwards = simulate(planets(), {.dt = -0.01});
    backwards.advance_steps(4);
    CHECK(backwards.time() == -0.04);
    CHECK(backwards.dt() == -0.01);
}

TEST_CASE("a simulation that goes back retraces its orbits") {
    WITH_EVERY_INTEGRATOR();
    auto simulation = simulate(planets(), {.integrator = integrator, .dt = 0.01});
    simulation.advance_to(5.555);
    CHECK(gap(list_of(simulation), planets()) > 1);
    simulation.advance_to(0);
    CHECK(gap(list_of(simulation), planets()) < (integrator == Integrator::hermite ? 1e-7 : 1e-11));
}

TEST_CASE("leapfrog is of the second order, and Yoshida's method of the fourth") {
    const auto miss = [](Integrator integrator, double steps) {
        auto simulation = simulate(comet(0.5), {.integrator = integrator, .dt = turn / steps});
        simulation.advance_to(turn);
        return gap(list_of(simulation), comet(0.5));
    };
    const auto order = [&](Integrator integrator) {
        return std::log2(miss(integrator, 500) / miss(integrator, 1000));
    };
    CHECK(order(Integrator::leapfrog) == within(0.02, 2));
    CHECK(order(Integrator::yoshida4) == within(0.02, 4));
}

TEST_CASE("no bodies and one body can be simulated") {
    WITH_EVERY_INTEGRATOR();
    auto simulation = simulate({}, {.integrator = integrator});
    simulation.advance_steps(3);
    simulation.advance_to(1e6);
    CHECK(simulation.bodies().count() == 0);
    CHECK(simulation.invariants().energy.total() == 0);
    CHECK(Simulation(simulation.save(), default_device()).time() == 1e6);
    CHECK(simulation.add({2, {1, 0, 0}, {0, 3, 0}}) == 0);
    simulation.advance_to(1e6 + 0.125);
    CHECK(gap(list_of(simulation)[0].position, {1, 0.375, 0}) < 1e-9);
    simulation.remove(0);
    simulation.advance_to(0);
    CHECK(simulation.invariants().energy_removed == 0);
}

TEST_CASE("adding and removing goes on from the bodies as they stand") {
    WITH_EVERY_INTEGRATOR();
    auto simulation = simulate(planets(), {.integrator = integrator, .dt = 0.01});
    simulation.advance_to(1.234);
    const double energy = simulation.invariants().energy.total();
    auto expected = list_of(simulation);
    expected.push_back({1e-4, {0, -5, 0}, {0.4, 0, 0}});
    expected.erase(expected.begin() + 1);
    CHECK(simulation.add(expected.back()) == 4);
    simulation.remove(1);
    CHECK_THROWS_WITH(simulation.remove(std::vector<Index>{2, 1}), "there is no body with id 1");
    CHECK(simulation.ids() == std::vector<Index>{0, 2, 3, 4});
    const auto now = simulation.invariants();
    CHECK(now.energy.total() + now.energy_removed == Approx(energy).epsilon(1e-13));

    auto fresh = simulate(expected, {.integrator = integrator, .dt = 0.01, .time = 1.234});
    simulation.advance_to(3);
    fresh.advance_to(3);
    CHECK(gap(list_of(simulation), list_of(fresh)) < 1e-12);
}

TEST_CASE("a cancelled simulation stands at a whole step, and goes on to the same bits") {
    WITH_EVERY_INTEGRATOR();
    const bool is_within_a_step = GENERATE(false, true);
    const std::stop_source source;
    SimulationOptions options{.integrator = integrator, .dt = 0.01};
    int calls_left = 0;
    if (is_within_a_step)
        options.forces = {{.on_host = [&](double, const auto&, auto) {
            if (--calls_left == 0) throw Cancelled("stopped by the force");
        }}};
    auto straight = simulate(planets(), options);
    straight.advance_to(100.005);

    auto stopped = simulate(planets(), options);
    calls_left = 777;
    std::vector<double> fractions;
    Control control{source.get_token(), [&](double fraction) {
                        fractions.push_back(fraction);
                        if (!is_within_a_step) source.request_stop();
                    }};
    CHECK_THROWS_AS(stopped.advance_to(100.005, control), Cancelled);
    CHECK(stopped.time() > 0);
    CHECK(stopped.time() < 100);
    control.stop = {};
    fractions.clear();
    stopped.advance_to(100.005, control);
    check_same(stopped, straight);
    CHECK(std::ranges::is_sorted(fractions));
    CHECK(fractions.back() == 1);
    CHECK(fractions.size() < 100);
}

TEST_CASE("a body that leaves the range of numbers is named, with the step") {
    auto list = planets();
    list[2].velocity[0] = 1e306;
    auto simulation = simulate(list, {.dt = 1});
    simulation.remove(1);
    CHECK_THROWS_MATCHES(simulation.advance_steps(100'000), ComputationFailed,
                         Catch::Message("the body with id 2 has left the range of f64 in step 180: "
                                        "try a smaller time step, some softening, or units nearer "
                                        "to 1"));
}

TEST_CASE("a simulation says what is wrong with its options and bodies") {
    const auto refuses = [](const List& list, const SimulationOptions& options, const char* text) {
        CHECK_THROWS_WITH(simulate(list, options), Catch::Contains(text));
    };
    const double nan = std::nan("");
    refuses({{1}, {-2}}, {},
            "the mass of the body with id 1 must be finite and at least 0, not -2");
    refuses({{nan}}, {}, "the mass of the body with id 0");
    refuses({{.radius = -1}}, {}, "the radius of the body with id 0");
    refuses({{1}, {1, {0, nan, 0}}}, {}, "the body with id 1 has a position or velocity");
    refuses({}, {.dt = nan}, "the time step must be finite");
    refuses({}, {.dt = 1e-9, .time = 1e9}, "too small to move the time");
    refuses({}, {.gravity = {.softening = -1}}, "the softening");
    refuses({}, {.opening_angle = -1}, "the opening angle");
    refuses({}, {.accuracy = -1}, "the accuracy");
    refuses({}, {.encounters = {-1}}, "the distance of an encounter");
    refuses({}, {.escapes = {nan}}, "the distance of an escape");
    refuses({}, {.forces = {{"wind"}}}, "the force 'wind' has no function");
    refuses({}, {.integrator = Integrator::hermite, .summation = Summation::tree}, "jerks");
    CHECK_THROWS_WITH(Simulation(nbody::Bodies{}), Catch::Contains("bodies_from({})"));
    auto mixed = nbody::bodies_from(planets());
    mixed.masses = mixed.masses.astype(f32);
    CHECK_THROWS_WITH(Simulation(mixed), Catch::Contains("one type and device"));

    Simulation simulation(mixed.copy_to(default_device(), f32), {.dt = 1e-9});
    CHECK_THROWS_WITH(simulation.advance_to(1e9), Catch::Contains("too small to move the time"));
    CHECK_THROWS_AS(simulation.advance_to(nan), InvalidArgument);
    CHECK_THROWS_AS(simulation.advance_steps(-1), InvalidArgument);
    CHECK_THROWS_WITH(simulation.add({1, {1e60, 0, 0}}), Catch::Contains("id 4"));
    CHECK(simulation.count() == 4);
}

} // namespace quern::testing::simulated
