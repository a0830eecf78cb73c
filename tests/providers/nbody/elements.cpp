#include "providers/nbody/orbits.hpp"

namespace quern::testing::orbits {
namespace {

using nbody::Anomaly;
using nbody::Frame;
constexpr std::array anomalies{Anomaly::mean, Anomaly::eccentric, Anomaly::true_anomaly};

} // namespace

TEST_CASE("elements give the closed forms of each conic") {
    const Body star{3};
    const auto at = [&](const Elements& elements) { return body_from(elements, 1, star, 0.25); };
    // The end of the minor axis.
    CHECK(mismatch(at({5, 0.6, 0, 0, 0, pi / 2 - 0.6}), {0, {-3, 4, 0}, {-std::sqrt(0.2), 0, 0}}) <
          1e-15);
    // The ends of the latus rectum.
    const double root = std::sqrt(0.5);
    CHECK(mismatch(at({.eccentricity = 1, .anomaly = 4.0 / 3, .pericentre_distance = 1}),
                   {0, {0, 2, 0}, {-root, root, 0}}) < 1e-15);
    CHECK(mismatch(at({-0.5, 3, 0, 0, 0, -pi / 2, Anomaly::true_anomaly}),
                   {0, {0, -4, 0}, {0.5, 1.5, 0}}) < 1e-15);
    // Over the pole from a node on y, and backwards in the plane.
    CHECK(mismatch(at({1, 0, pi / 2, pi / 2, pi / 2}), {0, {0, 0, 1}, {0, -1, 0}}) < 1e-15);
    CHECK(mismatch(at({1, 0, pi, 0, pi / 2}), {0, {0, -1, 0}, {-1, 0, 0}}) < 1e-15);
    CHECK(nbody::period({4}, 4, 0.25) == Approx(16 * pi).epsilon(1e-15));
    CHECK(nbody::period({.eccentricity = 0.5, .pericentre_distance = 2}, 1) == Approx(16 * pi));
    CHECK(std::isinf(nbody::period({-1, 2}, 1)));
    CHECK(std::isinf(nbody::period({.eccentricity = 1, .pericentre_distance = 1}, 1)));
}

TEST_CASE("anomalies satisfy Kepler's equation, and keep whole turns") {
    Dice dice;
    for (int trial = 0; trial < 200; ++trial) {
        const double e = dice(0, 1), mean = dice(-30, 30);
        const double angle = convert_anomaly(mean, e, Anomaly::mean, Anomaly::eccentric);
        REQUIRE(angle - e * std::sin(angle) == Approx(mean).margin(2e-14).epsilon(0));
        const double f = convert_anomaly(mean, e, Anomaly::mean, Anomaly::true_anomaly);
        REQUIRE(std::abs(f - mean) < pi);
        REQUIRE(std::cos(f) == Approx((std::cos(angle) - e) / (1 - e * std::cos(angle))));
        const double open = convert_anomaly(1e3 * mean, 1 / e, Anomaly::mean, Anomaly::eccentric);
        REQUIRE(std::sinh(open) / e - open == Approx(1e3 * mean).epsilon(1e-14));
    }
    CHECK(convert_anomaly(1e-30 / 6, 1 - 0x1p-53, Anomaly::mean, Anomaly::eccentric) ==
          Approx(1e-30 / 6 * 0x1p53).epsilon(1e-10));
}

TEST_CASE("a body comes back from its elements, whatever the orbit") {
    const double e = GENERATE(0, 1e-13, 0.3, 0.9, 1 - 1e-6, 1 - 1e-13, 1, 1 + 1e-13, 1.1, 1e4);
    CAPTURE(e);
    Dice dice;
    const Body star{2};
    double worst = 0;
    for (std::size_t trial = 0; trial < 300; ++trial) {
        auto given = dice.orbit(dice(0.1, 10), e);
        if (trial % 5 < 3) given.inclination = std::array{0.0, pi, 1e-12}[trial % 5];
        if (trial % 2 == 0) {
            given.anomaly /= 2;
            given.anomaly_kind = Anomaly::true_anomaly;
        }
        const auto body = body_from(given, 0.5, star, 3);
        // Far out on a narrow orbit, the true anomaly has too few digits.
        const auto kind = anomalies[trial / 2 % (trial % 2 == 0 ? 3 : 2)];
        const auto found = elements_of(body, star, 3, kind);
        worst = worse(worst, mismatch(body_from(found, 0.5, star, 3), body));
        REQUIRE(found.eccentricity == Approx(e).margin(1e-14).epsilon(1e-12));
        REQUIRE(found.inclination == Approx(given.inclination).margin(1e-8));
        if (trial % 5 < 2) REQUIRE(found.node == 0);
        if (e == 0) REQUIRE(found.argument_of_pericentre == 0);
    }
    CHECK(worst < (std::abs(e - 1) < 1e-3 ? 1e-9 : 1e-13));
}

TEST_CASE("a body that falls straight in has finite elements") {
    const auto found = nbody::elements_of(Body{0, {0, 0, 2}}, Body{1});
    CHECK(found.semi_major_axis == 1);
    CHECK(found.eccentricity == 1);
    CHECK(found.pericentre_distance == 0);
    CHECK(found.inclination == Approx(pi / 2));
    CHECK(std::abs(found.anomaly) == Approx(pi));
}

TEST_CASE("lists of bodies go to elements and back in each frame") {
    Dice dice;
    System bodies{{0.1}, {0}, {2, {1, 2, 3}, {4, 5, 6}}, {0.3, {}, {}, 0.01}, {0.2}};
    std::vector<Elements> given;
    for (const double q : {1, 2, 0, 4, 8}) given.push_back(dice.orbit(q, 0.2));
    for (const auto frame : {Frame::central, Frame::jacobi, Frame::barycentric}) {
        const auto placed = on_orbits(bodies, given, frame, 3);
        CHECK(mismatch(placed[2], bodies[2]) == 0);
        CHECK(placed[3].radius == 0.01);
        const auto found = elements_of(placed, frame, 3);
        for (const std::size_t i : {0, 1, 3, 4}) {
            CHECK(found[i].pericentre_distance == Approx(given[i].pericentre_distance));
            CHECK(found[i].anomaly == Approx(given[i].anomaly).margin(1e-12).epsilon(0));
        }
    }

    // An equal pair on a circle, and a particle on a circle about both.
    const System trio{
        {1, {-1, 0, 0}, {0, -0.5, 0}}, {1, {1, 0, 0}, {0, 0.5, 0}}, {0, {0, 8, 0}, {-0.5, 0, 0}}};
    for (const auto& [frame, inner] : {std::pair{Frame::jacobi, 2}, {Frame::barycentric, 1}}) {
        const auto found = elements_of(trio, frame);
        CHECK(found[1].semi_major_axis == Approx(inner));
        CHECK(found[2].semi_major_axis == Approx(8));
        CHECK(found[1].eccentricity + found[2].eccentricity == 0);
    }
}

TEST_CASE("impossible elements are refused with the reason") {
    const auto refuses = [](const Elements& elements, const char* reason) {
        CHECK_THROWS_WITH(body_from(elements, 0, Body{1}), Catch::Contains(reason));
    };
    refuses({}, "needs a semi-major axis or");
    refuses({1, -0.1}, "is negative");
    refuses({1, 1}, "give its pericentre distance");
    refuses({1, 2}, "hyperbola, which has a negative");
    refuses({-1, 0.5}, "ellipse, which has a positive");
    refuses({1, 0, std::nan("")}, "inclination is nan");
    refuses({-1, 2, 0, 0, 0, 2.1, Anomaly::true_anomaly}, "asymptotes");
    refuses({-1, 2, 0, 0, 0, 1e3, Anomaly::eccentric}, "too large");
    refuses({.semi_major_axis = 1, .pericentre_distance = 2}, "leave one size at 0");
    CHECK_THROWS_WITH(body_from({1}, 0, Body{}), Catch::Contains("positive mass"));
    CHECK_THROWS_WITH(nbody::elements_of(System{{1}, {0.1}}),
                      Catch::Contains("body 1: a body at the same point"));
}

} // namespace quern::testing::orbits
