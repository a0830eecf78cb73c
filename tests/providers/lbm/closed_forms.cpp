#include "rig.hpp"

#include <catch2/catch.hpp>

namespace quern::testing {
namespace {

using lbm::Collision;
using lbm::Rule;
using lbm::Sketch;
using lbm::Vector;

constexpr std::array all_collisions{Collision::bgk, Collision::trt, Collision::regularised};
constexpr double full_turn = 2 * std::numbers::pi;

enum class Drive : std::uint8_t { force, pressure };

/// Between two walls that are a fraction `q` of a cell beyond the last of `rows`.
struct Poiseuille {
    lbm::Scheme scheme;
    Drive drive = Drive::force;
    double q = 0.5;

    double height(Index rows) const { return static_cast<double>(rows - 1) + 2 * q; }
    double error(Index rows) const {
        constexpr Index length = 3;
        const double h = height(rows);
        const double push = scheme.viscosity / (h * h * h);
        Sketch sketch{scheme, {length, rows, 1}};
        sketch.sides[2].fraction = sketch.sides[3].fraction = q;
        if (drive == Drive::force) {
            sketch.scheme.periodic = 1;
            sketch.scheme.force[0] = push;
        } else {
            sketch.sides[0] = {Rule::opening, 2, {}, 3 * push * length};
            sketch.sides[1] = {Rule::opening, 2};
        }
        Rig rig(sketch.parts());
        rig.run(3 * h * h / scheme.viscosity);
        return rig.error([&](const Vector& x) {
            return CellFields{0, push / (2 * scheme.viscosity) * (x[1] + q) * (h - x[1] - q)};
        });
    }
};

/// Taylor and Green's vortices, in a square whose lines of symmetry lie between cells.
FieldsAt vortices(double size, double speed) {
    return [=](const Vector& at) {
        const double x = full_turn * (at[0] + 0.5) / size;
        const double y = full_turn * (at[1] + 0.5) / size;
        return CellFields{0.75 * speed * speed * (std::cos(2 * x) + std::cos(2 * y)),
                          speed * std::sin(x) * std::cos(y), -speed * std::cos(x) * std::sin(y)};
    };
}

double vortex_error(Collision collision, Index cells) {
    constexpr double viscosity = 0.04;
    const auto size = static_cast<double>(cells);
    const double steps = size * size / 4;
    Rig rig(Sketch{flat_scheme(viscosity, 3, collision), {cells, cells, 1}}.parts());
    rig.start(vortices(size, 0.8 / size));
    rig.run(steps);
    const double decay = std::exp(-2 * viscosity * std::pow(full_turn / size, 2) * steps);
    return rig.error(vortices(size, 0.8 / size * decay));
}

} // namespace

TEST_CASE("Poiseuille flow and the Taylor-Green vortex converge at second order") {
    for (const auto collision : all_collisions) {
        CAPTURE(collision);
        auto scheme = flat_scheme(1. / 6, 0, collision);
        scheme.magic = 0.25;
        for (const auto drive : {Drive::force, Drive::pressure})
            for (const double q : {0.2, 0.5, 0.85}) {
                // Beside an opening, such a link has no fluid behind it and takes 1/2.
                if (drive == Drive::pressure && q < 0.5) continue;
                CAPTURE(drive, q);
                const Poiseuille flow{scheme, drive, q};
                const double fine = flow.error(24);
                CHECK(fine < 0.01);
                CHECK(std::log(flow.error(12) / fine) /
                          std::log(flow.height(24) / flow.height(12)) ==
                      Approx(2).margin(0.1));
            }
        const double fine = vortex_error(collision, 64);
        CHECK(fine < 0.003);
        CHECK(std::log2(vortex_error(collision, 32) / fine) == Approx(2).margin(0.1));
    }
}

TEST_CASE("trt with the magic number 3/16 gives Poiseuille flow exactly") {
    for (const double viscosity : {0.02, 0.3})
        for (const auto drive : {Drive::force, Drive::pressure}) {
            CAPTURE(viscosity, drive);
            CHECK(Poiseuille{flat_scheme(viscosity, 0), drive}.error(7) < 1e-10);
        }
}

TEST_CASE("plane Couette flow has the stress of its viscosity, and of Smagorinsky's") {
    for (const double smagorinsky : {0.0, 1.5}) {
        CAPTURE(smagorinsky);
        Sketch sketch{flat_scheme(0.05, 1), {5, 8, 1}};
        sketch.scheme.smagorinsky = smagorinsky;
        sketch.sides[2].fraction = 0.3;
        sketch.sides[3] = {.fraction = 0.9, .velocity = {0.05, 0, 0}};
        const double rate = 0.05 / 8.2;
        Rig rig(sketch.parts());
        rig.run(4000);
        CHECK(rig.error([&](const Vector& x) { return CellFields{0, rate * (x[1] + 0.3)}; }) <
              1e-3);
        const double stress = (0.05 + smagorinsky * smagorinsky * rate) * rate;
        CHECK(rig.load_on(2)[0] == Approx(5 * stress).epsilon(1e-3));
        CHECK(rig.load_on(3)[0] == Approx(-5 * stress).epsilon(1e-3));
    }
}

TEST_CASE("the flow between turning cylinders has Couette's profile and torque") {
    constexpr double inner = 8;
    constexpr double outer = 16;
    constexpr double spin = 0.002;
    constexpr double viscosity = 0.1;
    constexpr Vector centre{17.3, 17.6, 0};
    const auto radius = [&](const Vector& x) { return lbm::norm(lbm::minus(x, centre)); };
    Sketch sketch{flat_scheme(viscosity, 0), {36, 36, 1}};
    sketch.bodies.push_back(Sketch::ball(centre, inner, {0, 0, spin}));
    sketch.bodies.push_back({[&](const Vector& x) { return radius(x) > outer; }});
    Rig rig(sketch.parts());
    rig.run(1200);
    const double strength = spin / (1 / (inner * inner) - 1 / (outer * outer));
    CHECK(rig.error([&](const Vector& x) {
        const double r = radius(x);
        const double turn = r < inner || r > outer ? 0 : 1 / (r * r) - 1 / (outer * outer);
        return CellFields{0, strength * turn * (centre[1] - x[1]),
                          strength * turn * (x[0] - centre[0])};
    }) < 0.01);
    const double torque = 2 * full_turn * viscosity * strength;
    CHECK(rig.load_on(6, centre)[5] == Approx(-torque).epsilon(0.01));
    CHECK(rig.load_on(7, centre)[5] == Approx(torque).epsilon(0.01));
}

TEST_CASE("the force on the walls balances the force on the fluid") {
    Sketch sketch{flat_scheme(0.2, 1), {14, 11, 1}};
    sketch.scheme.force = {1e-4, -3e-5, 0};
    sketch.sides[3].rule = Rule::mirror;
    sketch.bodies.push_back(Sketch::ball({6.2, 4.9, 0}, 2.7));
    const auto parts = sketch.parts();
    Rig rig(parts);
    rig.run(3000);
    const auto fluid = static_cast<double>(std::ranges::count(parts.solid, 0));
    for (std::size_t axis = 0; axis < 2; ++axis)
        CHECK(rig.load_on(2)[axis] + rig.load_on(3)[axis] + rig.load_on(6)[axis] ==
              Approx(fluid * sketch.scheme.force[axis]).epsilon(1e-6));
    CHECK(std::abs(rig.load_on(3)[0]) < 1e-14);
}

TEST_CASE("walls half way and mirrors keep the mass") {
    Sketch sketch{flat_scheme(0.02, 0), {21, 16, 1}};
    sketch.sides[0].rule = sketch.sides[2].rule = Rule::mirror;
    sketch.sides[3].velocity = {0.08, 0, 0};
    sketch.bodies.push_back(
        {[](const Vector& x) { return std::abs(x[0] - 9) < 2.5 && std::abs(x[1] - 7) < 1.5; }});
    Rig rig(sketch.parts());
    rig.start([](const Vector& x) { return CellFields{0.01 + 0.02 * std::sin(x[0] * x[1])}; });
    const double mass = rig.total(0);
    rig.run(2001);
    CHECK(rig.total(0) == Approx(mass).epsilon(1e-9));
}

TEST_CASE("mirrors hold one of Taylor and Green's vortices as its neighbours do") {
    Rig four(Sketch{flat_scheme(0.01, 3), {18, 18, 1}}.parts());
    Sketch quarter{flat_scheme(0.01, 0), {9, 9, 1}};
    quarter.sides.fill({Rule::mirror});
    Rig one(quarter.parts());
    for (auto* rig : {&one, &four}) {
        rig->start(vortices(18, 0.1));
        rig->run(101);
    }
    const auto wanted = four.block.read(one.block.whole()).to_vector<double>();
    CHECK_THAT(one.fields(), Catch::Approx(wanted).epsilon(0).margin(1e-13));
}

TEST_CASE("an opening sends sound back at a fixed pressure, and lets most of it leave otherwise") {
    const auto echo = [](double k) {
        Sketch sketch{flat_scheme(0.002, 2), {400, 1, 1}};
        sketch.sides[1] = {Rule::opening, k};
        Rig rig(sketch.parts());
        rig.start([](const Vector& x) {
            const double excess = 1e-3 * std::exp(-std::pow((x[0] - 300) / 15, 2));
            return CellFields{excess, excess / std::numbers::sqrt3};
        });
        rig.run(200 * std::numbers::sqrt3);
        const auto fields = rig.fields();
        double loudest = 0;
        for (std::size_t i = 0; i < fields.size(); i += 4)
            loudest = std::max(loudest, std::abs(fields[i]) / 1e-3);
        return loudest;
    };
    CHECK(echo(2) > 0.9);
    // What comes in stays constant, which makes the impedance sqrt 3 times that of the fluid.
    CHECK(echo(0) == Approx(2 - std::numbers::sqrt3).epsilon(0.03));
}

} // namespace quern::testing
