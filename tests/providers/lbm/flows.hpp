// Small flows in SI units, for the tests of Simulation.
#pragma once

#include <quern/lbm/simulation.hpp>

#include <catch2/catch.hpp>
#include <numbers>

namespace quern::testing::flows {

using lbm::Field;
using lbm::Flow;
using lbm::Regime;
using lbm::Simulation;
using lbm::Vector;
using Kind = lbm::Side::Kind;

inline constexpr double pi = std::numbers::pi;

inline std::vector<double> values(const Simulation& simulation, Field field) {
    return simulation.field(field).to_vector<double>();
}

/// NaN if any difference is.
inline double largest_gap(const std::vector<double>& a, const std::vector<double>& b) {
    REQUIRE(a.size() == b.size());
    double largest = 0;
    for (std::size_t k = 0; k < a.size() && !std::isnan(largest); ++k)
        largest = std::max(std::abs(a[k] - b[k]), largest);
    return largest;
}

/// The first `components` of a field at the cells' centres.
inline std::vector<double> tabulated(const lbm::Domain& domain, const lbm::VectorField& field,
                                     Index components) {
    std::vector<double> table;
    const auto [columns, rows, planes] = domain.cells;
    for (Index k = 0; k < columns * rows * planes; ++k)
        std::copy_n(
            field(domain.centre({k % columns, k / columns % rows, k / columns / rows})).begin(),
            components, std::back_inserter(table));
    return table;
}

/// Water in a periodic square 2π mm wide, with vortices of 1 cm/s.
inline Flow vortices(Index cells) {
    Flow flow{.domain = {2, {cells, cells, 1}, 2e-3 * pi / static_cast<double>(cells)},
              .fluid = {1000, 1e-6},
              .reference = {0.01, 1e-3}};
    flow.start.velocity = [](const Vector& p) {
        return Vector{0.01 * std::sin(1e3 * p[0]) * std::cos(1e3 * p[1]),
                      -0.01 * std::cos(1e3 * p[0]) * std::sin(1e3 * p[1]), 0};
    };
    flow.start.pressure = [](const Vector& p) {
        return 0.025 * (std::cos(2e3 * p[0]) + std::cos(2e3 * p[1]));
    };
    return flow;
}

/// Oil between walls 1 cm apart, the upper of which moves at 5 cm/s.
inline Flow sheared() {
    Flow flow{.domain = {2, {4, 10, 1}, 1e-3}, .fluid = {900, 1e-4}, .reference = {0.05, 0.01}};
    flow.sides[2] = {.kind = Kind::wall};
    flow.sides[3] = {.kind = Kind::wall, .velocity = {0.05, 0, 0}};
    return flow;
}

/// A post in a channel, with all that a simulation can watch. A step is 1 ms, and every number
/// that the set-up could choose is given.
inline Flow post() {
    Flow flow{.domain = {2, {20, 10, 1}, 0.01}, .fluid = {1.2, 5e-3}, .reference = {0.5, 0.04}};
    flow.sides[0] = {
        .kind = Kind::inlet, .velocity = {0.5, 0, 0}, .profile = lbm::Profile::parabolic};
    flow.sides[1] = {.kind = Kind::outlet, .absorbs = false};
    flow.sides[2] = flow.sides[3] = {.kind = Kind::wall};
    flow.bodies = {{.name = "post",
                    .form = lbm::Cylinder{0.04},
                    .position = {0.07, 0.047, 0},
                    .reference_area = 0.04}};
    flow.method = {.collision = lbm::Collision::trt,
                   .magic = 0.1875,
                   .smagorinsky = 0,
                   .mach = 0.05 * std::numbers::sqrt3,
                   .ramp = 0.1};
    flow.watch = {.average_from = 0.2,
                  .probes = {{"wake", {0.123, 0.05, 0}}, {"nose", {0.05, 0.047, 0}}}};
    return flow;
}

} // namespace quern::testing::flows
