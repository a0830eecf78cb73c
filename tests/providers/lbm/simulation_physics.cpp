#include "providers/lbm/flows.hpp"
#include "support/skip.hpp"

namespace quern::testing::flows {

TEST_CASE("a channel driven by gravity has Poiseuille's profile, and its walls bear the weight") {
    auto flow = sheared();
    flow.domain = {2, {4, 14, 1}, 1e-3, {0, -0.007, 0}};
    flow.sides = {};
    flow.bodies = {{.form = lbm::Box{{lbm::endless, 0.01, lbm::endless}}, .is_duct = true}};
    flow.acceleration = {0.4, 0, 0};
    flow.watch.steady_tolerance = 1e-7;
    Simulation simulation(flow, {.dtype = f64});
    CHECK(largest_gap(values(simulation, Field::velocity), std::vector<double>(112)) < 1e-15);
    REQUIRE(simulation.settle(100'000) == Regime::steady);
    const auto exact = [](const Vector& p) {
        return Vector{std::max(0.4 / 2e-4 * (0.005 * 0.005 - p[1] * p[1]), 0.), 0, 0};
    };
    CHECK(largest_gap(values(simulation, Field::velocity), tabulated(flow.domain, exact, 2)) <
          0.05 * 1e-7);
    CHECK(simulation.loads()[0].force[0] == Approx(900 * 0.4 * 0.004 * 0.01).epsilon(1e-6));

    // Differences and fits of the second order are exact for a parabola, up to the wall.
    const auto shear = [](const Vector& p) {
        return Vector{std::abs(p[1]) < 0.005 ? 4000 * p[1] : 0};
    };
    CHECK(largest_gap(values(simulation, Field::vorticity), tabulated(flow.domain, shear, 1)) <
          1e-5);
    CHECK(simulation.probe({0, 0.005, 0}).velocity[0] == Approx(0).margin(1e-8));
    CHECK(simulation.probe({0.004, -0.0048, 0}).velocity[0] == Approx(exact({0, 0.0048, 0})[0]));
    CHECK_THROWS_WITH(simulation.probe({0, 0.0069, 0}), Catch::Contains("inside a solid"));
    CHECK_THROWS_WITH(simulation.probe({0.005, 0, 0}), Catch::Contains("(0.005, 0) m is outside"));
}

TEST_CASE("the pressure along a channel falls by Poiseuille's law, in pascals") {
    auto flow = sheared();
    flow.domain.cells[0] = 40;
    flow.sides[0] = {
        .kind = Kind::inlet, .velocity = {0.05, 0, 0}, .profile = lbm::Profile::parabolic};
    flow.sides[1] = {.kind = Kind::outlet, .pressure = 3, .absorbs = false};
    flow.sides[3].velocity = {};
    Simulation simulation(flow);
    REQUIRE(simulation.settle(100'000) == Regime::steady);
    const double gradient = 12 * 900 * 1e-4 * 0.05 / (0.01 * 0.01);
    const auto pressure = [&](double x) { return simulation.probe({x, 0.0043, 0}).pressure; };
    CHECK(pressure(0.0122) - pressure(0.0272) == Approx(gradient * 0.015).epsilon(0.01));
    CHECK(pressure(0.0205) == Approx(3 + gradient * 0.0195).epsilon(0.03));
    CHECK(simulation.field(Field::pressure).at<double>(4, 20) ==
          Approx(pressure(0.0205)).epsilon(1e-4));
}

TEST_CASE("a sheared flow stops within its tolerance of Couette's, in every precision") {
    const auto [dtype, storage, tolerance, allowed] = GENERATE(
        table<DType, lbm::Storage, double, double>({{f64, lbm::Storage::full, 1e-9, 1e-9},
                                                    {f32, lbm::Storage::full, 1e-4, 1e-4},
                                                    {f32, lbm::Storage::full, 1e-12, 1e-5},
                                                    {f32, lbm::Storage::half, 1e-4, 1e-2}}));
    auto flow = sheared();
    flow.method.storage = storage;
    flow.watch.steady_tolerance = tolerance;
    Simulation simulation(flow, {.dtype = dtype});
    CHECK(!simulation.residual());
    REQUIRE(simulation.settle(20'000) == Regime::steady);
    CHECK(simulation.residual().value_or(1) <= allowed);
    const auto exact = [](const Vector& p) { return Vector{5 * p[1], 0, 0}; };
    CHECK(largest_gap(values(simulation, Field::velocity), tabulated(flow.domain, exact, 2)) <
          0.05 * allowed);
}

TEST_CASE(
    "Taylor and Green's vortices start as given, and decay at their rate from the first step") {
    auto flow = vortices(32);
    flow.method.mach = 0.1;
    Simulation simulation(flow, {.dtype = f64});
    const auto velocity = [&](double share) {
        auto table = tabulated(flow.domain, flow.start.velocity, 2);
        for (auto& value : table) value *= share;
        return table;
    };
    const auto pressure = [&](const Vector& p) { return Vector{flow.start.pressure(p)}; };
    CHECK(largest_gap(values(simulation, Field::velocity), velocity(1)) < 1e-16);
    CHECK(largest_gap(values(simulation, Field::pressure), tabulated(flow.domain, pressure, 1)) <
          1e-14);
    // From equilibrium alone, the first step would lose 0.4 % too much.
    simulation.advance(1);
    CHECK(largest_gap(values(simulation, Field::velocity),
                      velocity(std::exp(-2 * simulation.time()))) < 0.01 * 5e-4);
    simulation.advance(299);
    const double left = std::exp(-2 * simulation.time());
    CHECK(largest_gap(values(simulation, Field::velocity), velocity(left)) < 0.01 * 5e-3);
    const auto vorticity = [&](const Vector& p) {
        return Vector{20 * left * std::sin(1e3 * p[0]) * std::sin(1e3 * p[1])};
    };
    CHECK(largest_gap(values(simulation, Field::vorticity), tabulated(flow.domain, vorticity, 1)) <
          20 * 0.01);
}

TEST_CASE("the vorticity of a Beltrami flow is its velocity, in any region") {
    Flow flow{.domain = {3, {12, 12, 12}, pi / 6}, .fluid = {1, 0.1}, .reference = {3, 1}};
    flow.method.lattice = GENERATE(lbm::Lattice::d3q19, lbm::Lattice::d3q27);
    flow.start.velocity = [](const Vector& p) {
        return Vector{std::sin(p[2]) + 0.5 * std::cos(p[1]), 2 * std::sin(p[0]) + std::cos(p[2]),
                      0.5 * std::sin(p[1]) + 2 * std::cos(p[0])};
    };
    const Simulation simulation(flow);
    auto expected = tabulated(flow.domain, flow.start.velocity, 3);
    CHECK(largest_gap(values(simulation, Field::velocity), expected) < 2e-6);
    // What central differences make of a sine.
    for (auto& value : expected) value *= std::sin(pi / 6) / (pi / 6);
    CHECK(largest_gap(values(simulation, Field::vorticity), expected) < 5e-6);
    for (const auto field : {Field::velocity, Field::density, Field::vorticity, Field::solid})
        CHECK(simulation.field(field, {{{0, 3, 7}, {5, 4, 12}}}).to_vector<double>() ==
              simulation.field(field)(Slice{7, 12}, Slice{3, 4}, Slice{0, 5}).to_vector<double>());
    CHECK_THROWS_WITH(simulation.field(Field::pressure, {{{0, 0, 0}, {13, 1, 1}}}),
                      Catch::Contains("12 x 12 x 12"));
}

TEST_CASE("a cylinder that spins in a round duct meets the torque of Couette's flow") {
    auto flow = sheared();
    flow.domain = {2, {56, 56, 1}, 5e-4, {1, 2, 0}};
    flow.sides = {};
    const Vector axis{1.0141, 2.0138, 0};
    flow.bodies = {{.form = lbm::Cylinder{0.012}, .position = axis, .spin = {0, 0, 8}},
                   {.form = lbm::Cylinder{0.024}, .is_duct = true, .position = axis}};
    Simulation simulation(flow);
    REQUIRE(simulation.settle(20'000) == Regime::steady);
    const double torque = 4 * pi * 900 * 1e-4 * 8 / (1 / 36e-6 - 1 / 144e-6);
    CHECK(simulation.loads()[0].torque[2] == Approx(-torque).epsilon(0.02));
    CHECK(simulation.loads()[1].torque[2] == Approx(torque).epsilon(0.02));
    CHECK(simulation.probe({axis[0] + 0.006, axis[1], 0}).velocity[1] ==
          Approx(0.048).epsilon(0.02));
    CHECK(simulation.coefficients(0).reference_area == Approx(0.012).epsilon(0.01));
}

TEST_CASE("the same flow in other units has the same coefficients") {
    const auto metres = post();
    auto other = metres;
    // Lengths times 8, times times 4, and densities times 5.
    other.domain.spacing *= 8;
    other.fluid = {6, 5e-3 * 16};
    other.reference = {1, 0.32};
    other.sides[0].velocity[0] = 1;
    other.bodies[0].scale = 8;
    other.bodies[0].position = {0.56, 0.376, 0};
    other.bodies[0].reference_area = 0.32;
    other.method.ramp = 0.4;
    other.watch = {};
    Simulation small(metres, {.dtype = f64});
    Simulation large(other, {.dtype = f64});
    REQUIRE(small.settle(20'000) == Regime::steady);
    REQUIRE(large.settle(20'000) == Regime::steady);
    CHECK(large.time() == Approx(4 * small.time()));
    const auto load = small.loads()[0];
    CHECK(load.drag_coefficient == Approx(load.force[0] / (0.6 * 0.25 * 0.04)));
    CHECK(load.lift_coefficient == Approx(load.force[1] / (0.6 * 0.25 * 0.04)));
    CHECK(large.loads()[0].force[0] == Approx(load.force[0] * 5 * 4 * 8));
    CHECK(large.loads()[0].torque[2] == Approx(load.torque[2] * 5 * 4 * 64));
    CHECK(large.coefficients(0).lift.most == Approx(small.coefficients(0).lift.mean));
    CHECK(small.coefficients(0).drag.least == Approx(load.drag_coefficient).epsilon(1e-4));
    CHECK(!small.coefficients(0).strouhal);
    CHECK(large.probe({0.4, 0.376, 0}).pressure ==
          Approx(20 * small.probe({0.05, 0.047, 0}).pressure));
}

TEST_CASE("a wall that swings makes a periodic flow, with the mean and rms of Stokes's layer") {
    auto flow = sheared();
    const double rate = 8;
    flow.sides[3].modulation = [&](double time) { return 0.5 + 0.5 * std::sin(rate * time); };
    flow.watch.average_from = 2;
    Simulation simulation(flow);
    CHECK(!simulation.has(Field::mean_velocity));
    CHECK_THROWS_WITH(simulation.field(Field::rms_velocity), Catch::Contains("starts at 2 s"));
    REQUIRE(simulation.settle(20'000) == Regime::periodic);
    simulation.advance(40'000);
    CHECK(simulation.regime() == Regime::periodic);
    const auto mean = [](const Vector& p) { return Vector{2.5 * p[1], 0, 0}; };
    const auto rms = [&](const Vector& p) {
        const auto k = std::sqrt(std::complex(0., rate / 1e-4));
        return Vector{0.025 * std::abs(std::sinh(k * p[1]) / std::sinh(k * 0.01)) / std::sqrt(2.)};
    };
    CHECK(largest_gap(values(simulation, Field::mean_velocity), tabulated(flow.domain, mean, 2)) <
          1e-4);
    CHECK(largest_gap(values(simulation, Field::rms_velocity), tabulated(flow.domain, rms, 2)) <
          2e-4);
}

TEST_CASE("a mean in f32 still follows a small change after millions of steps") {
    SKIP_UNLESS(std::getenv("QUERN_TEST_FULL"), "QUERN_TEST_FULL is not set");
    auto flow = sheared();
    // Half way through, the wall speeds up by less than a plain running mean would notice.
    const Index steps = 3'000'000;
    const double half = 2 + lbm::set_up(flow).dt * steps / 2;
    flow.sides[3].modulation = [&](double time) { return time < half ? 1 : 1.001; };
    flow.watch.average_from = 2;
    Simulation simulation(flow);
    simulation.advance(steps + std::llround(2 / simulation.setup().dt));
    CHECK(simulation.field(Field::mean_velocity).at<double>(9, 0, 0) ==
          Approx(0.0475 * 1.0005).epsilon(1e-5));
    CHECK(simulation.field(Field::rms_velocity).at<double>(9, 0, 0) ==
          Approx(0.0475 * 0.0005).epsilon(0.01));
}

} // namespace quern::testing::flows
