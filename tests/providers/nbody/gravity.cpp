#include <quern/nbody.hpp>
#include <quern/runtime.hpp>

#include <catch2/catch.hpp>
#include <numbers>

namespace quern::testing {
namespace {

/// Two unit masses at the far point of an orbit with a = 1 and e = 0.5. Its period is 2π/√2.
nbody::Bodies kepler_pair() {
    const double speed = std::sqrt(2 * 0.5 / 1.5) / 2;
    return {ones({2}), Tensor::from<double>({-0.75, 0, 0, 0.75, 0, 0}, {2, 3}),
            Tensor::from<double>({0, -speed, 0, 0, speed, 0}, {2, 3})};
}

double distance(const Tensor& a, const Tensor& b) {
    double largest = 0;
    const auto others = b.to_vector<double>();
    for (std::size_t i = 0; const double value : a.to_vector<double>()) {
        const double gap = std::abs(value - others[i++]);
        if (!(gap <= largest)) largest = gap;
        if (std::isnan(gap)) break;
    }
    return largest;
}

} // namespace

TEST_CASE("the reference gives the closed forms for a softened pair") {
    const auto x = Tensor::from<double>({0, 0, 0, 3, 4, 0}, {2, 3});
    const auto m = Tensor::from<double>({2, 7}, {2});
    const nbody::Gravity gravity{.G = 13 * 13 * 13, .softening = 12};
    const CallOptions options{.provider = "reference"};
    CHECK(distance(nbody::accelerations(x, m, gravity, options),
                   Tensor::from<double>({21, 28, 0, -6, -8, 0}, {2, 3})) < 1e-13);
    CHECK(distance(nbody::potentials(x, m, gravity, options),
                   Tensor::from<double>({-7 * 169, -2 * 169}, {2})) < 1e-12);
}

TEST_CASE("the reference's force is the gradient of its potential energy") {
    const auto bodies = nbody::plummer(12, 3);
    const nbody::Gravity gravity{2, 0.1};
    const CallOptions options{.provider = "reference"};
    const auto force =
        nbody::accelerations(bodies.positions, bodies.masses, gravity, options).to_vector<double>();
    for (Index i = 0; i < 36; ++i) {
        const auto potential_at = [&](double shift) {
            const auto moved = bodies.positions.clone();
            moved.data<double>()[i] += shift;
            return nbody::potentials(moved, bodies.masses, gravity, options).data<double>()[i / 3];
        };
        CHECK((potential_at(-1e-5) - potential_at(1e-5)) / 2e-5 ==
              Approx(force[i]).margin(1e-7).epsilon(0));
    }
}

TEST_CASE("leapfrog closes a Kepler orbit to second order") {
    CHECK(nbody::energy(kepler_pair()).total() == Approx(-0.5).epsilon(1e-14));
    const auto miss_with = [](Index steps) {
        const auto bodies = kepler_pair();
        nbody::leapfrog(
            bodies, {std::numbers::sqrt2 * std::numbers::pi / static_cast<double>(steps), steps});
        return distance(bodies.positions, kepler_pair().positions);
    };
    CHECK(miss_with(2000) < 1e-4);
    CHECK(miss_with(1000) / miss_with(2000) == Approx(4).epsilon(0.01));
}

TEST_CASE("leapfrog retraces its path when time runs backwards") {
    const auto start = nbody::plummer(50, 1);
    const auto bodies = start.copy_to(default_device(), f64);
    nbody::leapfrog(bodies, {0.01, 100, {.softening = 0.05}});
    CHECK(distance(bodies.positions, start.positions) > 0.1);
    nbody::leapfrog(bodies, {-0.01, 100, {.softening = 0.05}});
    CHECK(distance(bodies.positions, start.positions) < 1e-12);
}

TEST_CASE("a Plummer sphere has its energy and is in virial equilibrium") {
    const auto energy = nbody::energy(nbody::plummer(8000, GENERATE(1, 2)));
    CHECK(energy.total() == Approx(-0.25).epsilon(0.05));
    CHECK(energy.kinetic / energy.potential == Approx(-0.5).epsilon(0.04));
    CHECK(distance(nbody::plummer(9, 4).positions, nbody::plummer(9, 4).positions) == 0);
    CHECK(distance(nbody::plummer(9, 4).positions, nbody::plummer(9, 5).positions) > 0);
}

TEST_CASE("a run that overflows or is stopped ends with its error") {
    CHECK_THROWS_AS(nbody::leapfrog(kepler_pair(), {1e300, 5}), ComputationFailed);
    const std::stop_source source;
    const Control control{source.get_token(), [&](double) { source.request_stop(); }};
    CHECK_THROWS_AS(nbody::leapfrog(kepler_pair(), {1e-3, Index{1} << 50}, control), Cancelled);
}

} // namespace quern::testing
