#include "providers/nbody/gap.hpp"

#include <quern/nbody/generators.hpp>
#include <quern/nbody/units.hpp>

#include <catch2/catch.hpp>
#include <numbers>

namespace quern::testing {
namespace {

/// 2K and -W, each for the motion along the three axes, by a plain sum over pairs. In equilibrium
/// they are equal: the tensor virial theorem.
std::array<nbody::Vector, 2> virial_tensors(const std::vector<nbody::Body>& bodies,
                                            double softening) {
    std::array<nbody::Vector, 2> sums{};
    for (std::size_t i = 0; i < bodies.size(); ++i) {
        const auto& body = bodies[i];
        for (std::size_t k = 0; k < 3; ++k)
            sums[0][k] += body.mass * body.velocity[k] * body.velocity[k];
        for (const auto& other : std::span(bodies).first(i)) {
            const nbody::Vector d{body.position[0] - other.position[0],
                                  body.position[1] - other.position[1],
                                  body.position[2] - other.position[2]};
            const double squared = d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + softening * softening;
            const double pull = body.mass * other.mass / (squared * std::sqrt(squared));
            for (std::size_t k = 0; k < 3; ++k) sums[1][k] += pull * d[k] * d[k];
        }
    }
    return sums;
}

nbody::Body centre_of_galaxy(std::span<const nbody::Body> bodies) {
    nbody::Body centre;
    for (const auto& body : bodies) centre.mass += body.mass;
    for (const auto& body : bodies)
        for (std::size_t k = 0; k < 3; ++k) {
            centre.position[k] += body.mass / centre.mass * body.position[k];
            centre.velocity[k] += body.mass / centre.mass * body.velocity[k];
        }
    return centre;
}

} // namespace

TEST_CASE("systems of units have the published constants of gravitation") {
    const auto G = [](const char* name) { return nbody::units_named(name).G; };
    CHECK(G("Henon") == 1);
    CHECK(G("SI") == 6.6743e-11);
    CHECK(G("cgs") == Approx(6.6743e-8).epsilon(1e-14));
    CHECK(G("km-s-kg") == Approx(6.6743e-20).epsilon(1e-14));
    // The square of Gauss's constant.
    CHECK(G("au-day-msun") == Approx(0.01720209895 * 0.01720209895).epsilon(1e-10));
    CHECK(G("MSun,Years,AU") == Approx(39.476926).epsilon(1e-7));
    CHECK(G("pc-myr-msun") == Approx(4.498502e-3).epsilon(1e-6));
    CHECK(G("pc-km/s-msun") == Approx(4.300917e-3).epsilon(1e-6));
    CHECK(G("kpc-kms-1e10msun") == Approx(43009.17).epsilon(1e-6));
    CHECK(G("km-s-mearth") == Approx(398600.4418).epsilon(1e-14));
    CHECK(G("au-yr-msun") / G("au-yr-mjup") == Approx(1047.57).epsilon(1e-5));
}

TEST_CASE("a system of units has a name that gives it again, and labels") {
    for (const auto* name :
         {"nbody", "au-day-Msun", "pc-km/s-Msun", "pc-Myr-Msun-km/s", "kpc-Gyr-1e-3 Msun"})
        CHECK(nbody::units_named(name).name() == name);
    CHECK(nbody::units_named("si").velocity.label("vx") == "vx [m/s]");
    CHECK(nbody::units_named("pc-km/s-msun").time.label("t") == "t [pc/(km/s)]");
    CHECK(nbody::Units{}.length.label("x") == "x");
    for (const auto* name : {"nbody", "au-day-msun", "pc-km/s-msun", "au-au/d-kg"})
        CHECK(nbody::units_named(name).velocity_scale() == 1);
    using Catch::Contains;
    CHECK_THROWS_WITH(nbody::units_named("au-week-msun"),
                      Contains("no unit 'week'") && Contains("Myr"));
    CHECK_THROWS_WITH(nbody::units_named("km-ms-kg"), Contains("no unit 'ms'"));
    CHECK_THROWS_WITH(nbody::units_named("au-pc-yr-kg"), Contains("two units of length"));
    CHECK_THROWS_WITH(nbody::units_named("au-yr"), Contains("no mass"));
    CHECK_THROWS_AS(nbody::units_named(""), InvalidArgument);
}

TEST_CASE("galaxies of any size have that many bodies, and a mass of 1 at rest at the origin") {
    for (const auto generate : {nbody::disc, nbody::two_galaxies}) {
        for (const Index count : {1, 2, 3, 4, 5, 7, 101}) {
            const auto bodies = nbody::list_of(generate(count, 1, default_host()));
            const auto centre = centre_of_galaxy(bodies);
            CHECK(std::ssize(bodies) == count);
            CHECK(centre.mass == Approx(1).epsilon(1e-14));
            CHECK(gap(centre.position) + gap(centre.velocity) < 1e-14);
        }
        const auto places = [&](int seed) {
            return generate(9, seed, default_host()).positions.to_vector<double>();
        };
        CHECK(places(1) == places(1));
        CHECK(places(1) != places(2));
        CHECK_THROWS_AS(generate(0, 1, default_host()), InvalidArgument);
    }
}

TEST_CASE("a disc galaxy is thin, turns as it says, and is in virial equilibrium along each axis") {
    constexpr Index count = 4000;
    const auto bodies = nbody::list_of(nbody::disc(count, 3, default_host()));
    const auto [kinetic, potential] = virial_tensors(bodies, nbody::disc_softening(count));
    // The halo's 1,000 independent bodies give each a noise of about 5%.
    for (std::size_t k = 0; k < 3; ++k) CHECK(kinetic[k] / potential[k] == Approx(1).margin(0.15));
    double height = 0;
    double turning = 0;
    int in_ring = 0;
    for (const auto& [mass, x, v, radius] : std::span(bodies).first(count / 2)) {
        height += std::abs(x[2]) / (count / 2.0);
        if (std::abs(std::hypot(x[0], x[1]) - 0.5) > 0.05) continue;
        turning += (x[0] * v[1] - x[1] * v[0]) / (x[0] * x[0] + x[1] * x[1]);
        ++in_ring;
    }
    CHECK(height == Approx(0.05 * std::numbers::ln2).epsilon(0.1));
    CHECK(2 * std::numbers::pi * in_ring / turning == Approx(4).epsilon(0.1));
}

TEST_CASE("two galaxies approach on a parabola") {
    const auto bodies = nbody::list_of(nbody::two_galaxies(400, 1, default_host()));
    const auto second = centre_of_galaxy(std::span(bodies).subspan(200));
    CHECK(second.mass == Approx(0.5));
    CHECK(2 * gap(second.position) == Approx(5));
    CHECK(2 * gap(second.velocity) == Approx(std::sqrt(2.0 / 5)));
    CHECK(second.position[0] * second.velocity[0] + second.position[1] * second.velocity[1] < 0);
}

} // namespace quern::testing
