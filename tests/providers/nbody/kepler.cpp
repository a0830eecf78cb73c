// The Kepler solver, as the Wisdom-Holman integrator shows it: test particles about one star.
#include "providers/nbody/planets.hpp"
#include "support/kernel_device.hpp"

namespace quern::testing::orbits {
namespace {

/// The largest error in position after one step, over orbits with |a| = 1 or, for a parabola,
/// q = 1. Half of them pass the pericentre. Kepler's equation in its classical form says where they
/// should be.
double error_of_a_step(double e, double dt, DType dtype, const Device& device) {
    Dice dice;
    System bodies{{1}}, expected{{1}};
    for (int i = 0; i < 100; ++i) {
        auto elements = dice.orbit(e == 1 ? 1 : std::abs(1 - e), e);
        const double turned = e == 1 ? dt / std::numbers::sqrt2 : dt;
        if (i % 2 == 0) elements.anomaly = -turned * dice(0.1, 0.9);
        bodies.push_back(body_from(elements, 0, bodies[0]));
        elements.anomaly += turned;
        expected.push_back(body_from(elements, 0, bodies[0]));
    }
    const auto found = after(dt, start(bodies, by_map(dt), dtype, device));
    double worst = 0;
    for (std::size_t i = 1; i < found.size(); ++i)
        worst = worse(worst, gap(found[i].position, expected[i].position) /
                                 std::max(gap(expected[i].position), 1.0));
    return worst;
}

constexpr std::array eccentricities{0.0, 0.1, 0.6, 0.99, 0.999999, 1.0, 1.000001, 1.5, 100.0};

} // namespace

TEST_CASE("a step of any length follows any conic") {
    for (const double e : eccentricities)
        for (const double dt : {1e-3, 0.3, -0.9, 3.0, -50.0, 1e4}) {
            CAPTURE(e, dt);
            // The rounding of the start moves the period, or the line of approach, in proportion.
            CHECK(error_of_a_step(e, dt, f64, default_host()) <
                  (std::abs(e - 1) < 0.1 ? 2e-12 : 2e-14) * (1 + std::abs(dt)));
        }
}

TEST_CASE("the Kepler solver works in f32, and as a kernel") {
    const bool is_full = std::getenv("QUERN_TEST_FULL") != nullptr;
    const auto names = KernelDevice::names();
    for (const std::string name : {"compiled", "opencl", "stand-in"}) {
        if (std::ranges::count(names, name) == 0 || (name == "stand-in" && !is_full)) continue;
        const KernelDevice where(name);
        for (const double e : {0.1, 0.9, 1.0, 1.5})
            for (const double dt : {0.3, -20.0}) {
                CAPTURE(name, e, dt);
                CHECK(error_of_a_step(e, dt, f32, where.device()) < 2e-5 * (1 + std::abs(dt)));
                if (is_full)
                    CHECK(error_of_a_step(e, dt, f64, where.device()) < 1e-13 * (1 + std::abs(dt)));
            }
    }
}

TEST_CASE("two bodies come back after whole periods, in steps of any length") {
    const double e = GENERATE(0, 0.5, 0.99, 0.999999);
    const double steps = GENERATE(0.37, 3.1, 50.3);
    CAPTURE(e, steps);
    const Body star{0.7};
    const System bodies{body_from({1, e, 1, 2, 3, 2.5}, 0.3, star), star};
    auto expected = bodies;
    for (auto& body : expected)
        for (std::size_t k = 0; k < 3; ++k)
            body.position[k] += 0.3 * bodies[0].velocity[k] * 20 * pi;
    CHECK(furthest_apart(after(20 * pi, start(bodies, by_map(2 * pi / steps))), expected) < 1e-11);
}

TEST_CASE("a body that falls straight in comes out again") {
    const System bodies{{1}, {0, {0, 2, 0}}};
    // The cycloid: r = 1 + cos η at the time η + sin η.
    for (const double angle : {1.0, 3.0, 3.3, 2 * pi, -9.0}) {
        const auto found = after(angle + std::sin(angle), start(bodies, by_map(0.77)));
        CHECK(gap(found[1].position, {0, 1 + std::cos(angle), 0}) < 1e-12);
    }
}

TEST_CASE("rounding moves the energy of an orbit up as often as down") {
    const auto [e, dt] = GENERATE(table<double, double>({{0.05, 0.3}, {0.3, 0.7}, {0.9, 2.9}}));
    CAPTURE(e, dt);
    Dice dice;
    System bodies{{1}};
    constexpr int count = 100;
    for (int i = 0; i < count; ++i)
        bodies.push_back(body_from(dice.orbit(dice(1, 1.1) * (1 - e), e), 0, bodies[0]));
    auto simulation = start(bodies, by_map(dt));
    simulation.advance_steps(std::llround(3000 / dt));
    const auto before = elements_of(bodies), now = elements_of(list_of(simulation.bodies()));
    double sum = 0, squares = 0;
    for (std::size_t i = 1; i <= count; ++i) {
        const double change = now[i].semi_major_axis / before[i].semi_major_axis - 1;
        sum += change;
        squares += change * change;
    }
    CHECK(std::sqrt(squares / count) < 1e-13);
    // Four standard deviations. A common drift would give ten.
    CHECK(std::abs(sum) < 4 * std::sqrt(squares));
}

TEST_CASE("no values make the Kepler solver hang") {
    Dice dice;
    const auto wild = [&] { return std::copysign(std::pow(10, dice(-150, 150)), dice(-1, 1)); };
    int finished = 0;
    for (int trial = 0; trial < 300; ++trial) {
        const System bodies{{std::abs(wild())}, {0, {wild(), wild(), 0}, {wild(), 0, wild()}}};
        try {
            start(bodies, by_map(wild())).advance_steps(2);
            ++finished;
        } catch (const ComputationFailed& error) {
            REQUIRE_THAT(error.what(), Catch::Contains("has left the range"));
        }
    }
    CHECK(finished > 100);
}

} // namespace quern::testing::orbits
