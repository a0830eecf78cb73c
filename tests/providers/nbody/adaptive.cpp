// What holds for both Gauss-Radau and Hermite.
#include "providers/nbody/adaptive.hpp"

#include "support/kernel_device.hpp"

#include <quern/nbody/generators.hpp>

namespace quern::testing::simulated {

TEST_CASE("adaptive steps close the figure-eight, in either direction and type") {
    NEEDS_PUBLISHED_BODIES();
    WITH_BOTH_ADAPTIVE_INTEGRATORS();
    const auto dtype = GENERATE(f64, f32);
    const double period = GENERATE(6.32591398, -6.32591398);
    const auto start = published_bodies("figure_eight.csv");
    const auto end = advanced(start, {.integrator = integrator}, period, dtype);
    const double in_f64 = is_radau ? 5e-8 : 5e-6;
    for (std::size_t i = 0; i < 3; ++i)
        CHECK(gap(end[i].position, start[i].position) < (dtype == f64 ? in_f64 : 1e-4));
}

TEST_CASE("adaptive steps follow a binary far from the origin, and are no shorter there") {
    WITH_BOTH_ADAPTIVE_INTEGRATORS();
    const auto [dtype, centre] = GENERATE(std::pair(f64, 1e11), std::pair(f32, 300.0));
    const int onlookers = GENERATE(0, 320);
    const auto run = [&, type = dtype](double at) {
        const auto list = with_onlookers(twin_stars(0.5, at), onlookers);
        Simulation simulation(nbody::bodies_from(list, default_host(), type),
                              {.integrator = integrator, .dt = 0.5});
        simulation.advance_to(turn);
        CHECK(gap(list_of(simulation)[0].position, list[0].position) < 0.01);
        return simulation.interactions();
    };
    CHECK(run(centre) < 2 * run(0));
}

TEST_CASE("adaptive steps carry bodies that feel nothing in a straight line") {
    WITH_BOTH_ADAPTIVE_INTEGRATORS();
    const Body moving{GENERATE(0.0, 1.0), {1, 2, 3}, {0.5, 0, -1}};
    const auto list = moving.mass == 0 ? with_onlookers({moving}, GENERATE(0, 700)) : List{moving};
    const auto end = advanced(list, {.integrator = integrator, .dt = 0.25}, -8);
    CHECK(gap(end[0].position, {-3, 2, 11}) == 0);
}

TEST_CASE("adaptive steps get past an acceleration that is zero, or only noise") {
    WITH_BOTH_ADAPTIVE_INTEGRATORS();
    const auto dtype = GENERATE(f64, f32);
    List list;
    SECTION("at rest, where the pulls on one body balance at first") {
        list = {{1e-3, {}, {}}, {1, {-1, 0, 0}, {}}, {4, {2, 0, 0}, {}}};
    }
    SECTION("at the centre of a ring") {
        list = {{1, {}, {}}};
        for (int k = 0; k < 7; ++k) {
            const double angle = 0.1 + k * turn / 7;
            const auto [c, s] = std::pair(std::cos(angle), std::sin(angle));
            list.push_back({1e-3, {c, s, 0}, {-s, c, 0}});
        }
    }
    SECTION("through the centre of a binary") {
        list = twin_stars(0);
        list.push_back({1e-3, {0, 0, -0.1}, {0, 0, 0.5}});
    }
    Simulation simulation(nbody::bodies_from(list, default_host(), dtype),
                          {.integrator = integrator, .dt = 1});
    simulation.advance_to(1);
    const double in_f64 = is_radau ? 1e-15 : 1e-6;
    CHECK(energy_change(list, list_of(simulation)) < (dtype == f64 ? in_f64 : 1e-5));
    CHECK(simulation.interactions() < 20'000 * static_cast<double>(list.size() * list.size()));
}

TEST_CASE("a head-on collision of points ends with their ids and the time") {
    WITH_BOTH_ADAPTIVE_INTEGRATORS();
    const auto dtype = GENERATE(f64, f32);
    auto list = with_onlookers(twin_stars(1, GENERATE(0.0, 3.0)), GENERATE(0, 320));
    list.insert(list.begin(), Body{});
    Simulation simulation(nbody::bodies_from(list, default_host(), dtype),
                          {.integrator = integrator});
    simulation.remove(0);
    CHECK_THROWS_AS(simulation.advance_to(10), ComputationFailed);
    CHECK(simulation.time() < 3.1416);
    CHECK_THROWS_WITH(simulation.advance_to(10),
                      Catch::Contains("ids 1 and 2 collide at time 3.1415"));
}

TEST_CASE("softening takes adaptive steps through a head-on collision") {
    WITH_BOTH_ADAPTIVE_INTEGRATORS();
    Simulation simulation =
        simulate(twin_stars(1), {.integrator = integrator, .gravity = {1, 0.01}});
    const double before = simulation.invariants().energy.total();
    simulation.advance_to(6);
    CHECK(list_of(simulation)[0].position[0] < -0.9);
    CHECK(simulation.invariants().energy.total() == within(is_radau ? 1e-13 : 1e-4, before));
}

TEST_CASE("adaptive steps follow a damped spring that is driven") {
    WITH_BOTH_ADAPTIVE_INTEGRATORS();
    // From x = 0 and v = 1 the solution is sin t.
    const auto spring = push_by([](double t, double x, double v) { return std::cos(t) - x - v; });
    const auto end = advanced(with_onlookers({{0, {}, {1, 0, 0}}}, 1),
                              {.integrator = integrator, .dt = 4, .forces = {spring}}, 10);
    CHECK(end[0].position[0] == within(is_radau ? 1e-14 : 1e-6, std::sin(10.0)));
}

TEST_CASE("an adaptive step that is stopped halfway leaves no trace, in a saved state either") {
    WITH_BOTH_ADAPTIVE_INTEGRATORS();
    const auto list = with_onlookers(twin_stars(0.9), GENERATE(1, 320));
    int calls_left = -1;
    const nbody::Force wind{.on_host = [&](double time, const auto& now, auto a) {
        if (calls_left-- == 0) throw Cancelled("stopped by the force");
        a[0][2] += 1e-3 * (time - now.velocities[0][0]);
    }};
    const SimulationOptions options{.integrator = integrator, .dt = 0.25, .forces = {wind}};
    auto straight = simulate(list, options);
    straight.advance_to(4);
    auto stopped = simulate(list, options);
    for (const int calls : {0, 5, 20, 101, 333}) {
        calls_left = calls;
        CHECK_THROWS_AS(stopped.advance_to(4), Cancelled);
        if (calls > 100) stopped = Simulation(stopped.save(), default_device(), {wind});
    }
    stopped.advance_to(4);
    check_same(stopped, straight);
}

TEST_CASE("adaptive steps do not depend on the units") {
    WITH_BOTH_ADAPTIVE_INTEGRATORS();
    const auto dtype = GENERATE(f64, f32);
    const int exponent = GENERATE(-12, 12);
    const auto [length, time] = std::pair(std::ldexp(1, exponent), std::ldexp(1, 2 * exponent));
    auto list = planets();
    const auto plain = advanced(list, {.integrator = integrator, .dt = 1}, 3, dtype);
    for (auto& body : list)
        for (std::size_t k = 0; k < 3; ++k) {
            body.position[k] *= length;
            body.velocity[k] *= length / time;
        }
    const auto scaled = advanced(
        list, {.integrator = integrator, .gravity = {1 / length}, .dt = time}, 3 * time, dtype);
    CHECK(scaled[1].position[0] / length == plain[1].position[0]);
}

TEST_CASE("adaptive steps as kernels agree with those on the host") {
    const bool is_full = std::getenv("QUERN_TEST_FULL") != nullptr;
    auto names = KernelDevice::names();
    std::erase_if(names, [&](const std::string& name) {
        return !name.starts_with("opencl") && !name.starts_with("cuda") &&
               !(is_full && name == "stand-in");
    });
    SKIP_UNLESS(!names.empty(), "there is no device but the cpu");
    const KernelDevice other(GENERATE_COPY(from_range(names)));
    WITH_BOTH_ADAPTIVE_INTEGRATORS();
    const int variant = GENERATE_COPY(range(0, is_full ? 4 : 1));
    const auto dtype = variant % 2 == 0 ? f64 : f32;
    auto list = nbody::list_of(nbody::plummer(70, 3));
    for (std::size_t i = 0; i < 10; ++i) list[7 * i].mass = 0;
    SimulationOptions options{.integrator = integrator, .gravity = {1, 0.01}, .dt = 0.125};
    if (variant >= 2) options.forces = {push_by([](double t, double, double v) { return t - v; })};
    const auto there = advanced(list, options, 0.25, dtype, other.device());
    const double in_f64 = is_radau ? 1e-12 : 1e-9;
    CHECK(gap(there, advanced(list, options, 0.25, dtype)) < (dtype == f64 ? in_f64 : 1e-3));
}

} // namespace quern::testing::simulated
