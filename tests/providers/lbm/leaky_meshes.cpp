// Meshes as they come from CAD programs and scanners, and what is reported of bodies.
#include "providers/lbm/voxel_bodies.hpp"

#include <random>

namespace quern::testing::voxels {
namespace {

Voxels cells_of(const Triangles& triangles, bool is_duct = false) {
    return filled(cube_of(32),
                  {.form = mesh_of(triangles), .is_duct = is_duct, .rotation = {10, 20, 30}});
}

Triangles ring() {
    Triangles triangles;
    add_patch(triangles, 48, 20, [](double u, double v) {
        const double radius = 0.6 + 0.3 * std::cos(2 * pi * v);
        return Vector{radius * std::cos(2 * pi * u), radius * std::sin(2 * pi * u),
                      0.3 * std::sin(2 * pi * v)};
    });
    return triangles;
}

struct Damage {
    double lost = 0;
    double flipped = 0;
    double repeated = 0;
    /// How far each triangle's own corners are moved.
    double jitter = 0;
};

Triangles damaged(const Triangles& whole, const Damage& damage, unsigned seed) {
    std::mt19937 dice(seed);
    std::uniform_real_distribution<double> chance;
    Triangles triangles;
    for (auto corners : whole) {
        if (chance(dice) < damage.lost) continue;
        for (auto& corner : corners)
            for (auto& value : corner) value += damage.jitter * (2 * chance(dice) - 1);
        if (chance(dice) < damage.flipped) std::swap(corners[0], corners[1]);
        triangles.push_back(corners);
        if (chance(dice) >= damage.repeated) continue;
        const auto [a, b, c] = corners;
        triangles.insert(triangles.end(),
                         {{b, c, a}, {a, c, b}, {a, a, b}, {a, b, scaled(plus(a, b), 0.5)}});
    }
    std::ranges::shuffle(triangles, dice);
    return triangles;
}

/// The cells in which they differ though the whole mesh's surface is not beside them.
Index stray_cells(const Voxels& whole, const Voxels& mended) {
    const auto domain = cube_of(32);
    const auto* wanted = whole.owners().data();
    const auto* found = mended.owners().data();
    Index count = 0;
    for_each_cell(domain, [&](const Cell& cell) {
        const Index at = domain.index(cell);
        if (wanted[at] == found[at]) return;
        for (const Index step : {1, -1, 32, -32, 1024, -1024})
            if (wanted[std::clamp<Index>(at + step, 0, 32767)] != wanted[at]) return;
        ++count;
    });
    return count;
}

TEST_CASE("a damaged mesh gives nearly the cells of the whole one, and no streak") {
    const std::vector<Triangles> meshes{
        ball(0.9, {}, 12), ring(),
        joined(ball(0.6, {0.3, 0, 0}, 10), ball(0.6, {-0.3, 0.1, 0}, 10))};
    const std::vector<Damage> damages{{.flipped = 0.4},       {.repeated = 0.1},
                                      {.jitter = 1e-5},       {.lost = 0.02},
                                      {.lost = 0.1},          {.flipped = 0.3, .jitter = 1e-3},
                                      {0.05, 0.3, 0.05, 1e-4}};
    for (std::size_t mesh = 0; mesh < meshes.size(); ++mesh) {
        const auto whole = cells_of(meshes[mesh]);
        for (unsigned k = 0; k < damages.size(); ++k) {
            CAPTURE(mesh, k);
            const auto mended = cells_of(damaged(meshes[mesh], damages[k], k));
            CHECK(cells_that_differ(whole, mended) <= (k < 2 ? 0 : solid_cells(whole) / 100));
            CHECK(stray_cells(whole, mended) == 0);
        }
    }
}

TEST_CASE("faces that were meshed apart are joined along their seams") {
    const Vector size{1.2, 0.9, 0.7};
    const auto with_junctions = cells_of(brick(size, {}, 1));
    CHECK(cells_that_differ(cells_of(brick(size)), with_junctions) == 0);
    CHECK(with_junctions.report(0).warnings.empty());

    const auto whole = cells_of(ball(0.9, {}, 16));
    const auto cracked = cells_of(ball(0.9, {}, 11, 1));
    CHECK(cells_that_differ(whole, cracked) < solid_cells(whole) / 100);
    CHECK(stray_cells(whole, cracked) == 0);
}

TEST_CASE("a duct stays open across a wavy seam between two pipes") {
    Triangles walls;
    for (const int sides : {40, 57})
        add_patch(walls, sides, 1, [&](double u, double v) {
            const double angle = 2 * pi * u + sides;
            const double x = std::lerp(0.2 * std::sin(2 * angle), sides == 40 ? -3 : 3, v);
            return Vector{x, 0.5 * std::cos(angle), 0.5 * std::sin(angle)};
        });
    CHECK(stray_cells(cells_of(pipe(0.5, 6), true), cells_of(walls, true)) == 0);
}

TEST_CASE("shells that overlap are united, and one that faces inwards within another is a cavity") {
    const auto count = [](const Triangles& triangles) { return solid_cells(cells_of(triangles)); };
    const auto outer = ball(0.9);
    const auto inner = ball(0.4, {0.2, 0, 0});
    CHECK(count(inverted(outer)) == count(outer));
    CHECK(count(joined(outer, inner)) == count(outer));
    const auto hollow = joined(outer, inverted(inner));
    CHECK(count(hollow) == count(outer) - count(inner));
    CHECK(count(inverted(hollow)) == count(hollow));
    CHECK(count(joined(hollow, ball(0.2, {0.2, 0, 0}))) ==
          count(hollow) + count(ball(0.2, {0.2, 0, 0})));

    const auto left = ball(0.6, {-0.3, 0, 0});
    const auto right = ball(0.5, {0.3, 0, 0});
    const Vector turn{10, 20, 30};
    const std::vector<Body> both{{.form = mesh_of(left), .rotation = turn},
                                 {.form = mesh_of(right), .rotation = turn}};
    CHECK(count(joined(left, right)) == solid_cells(Voxels(cube_of(32), both)));
    CHECK(count(joined(left, inverted(right))) == count(joined(left, right)));
    // Bricks that share a face have four triangles on its edges.
    CHECK(count(joined(brick({0.5, 1, 1}, {-0.25, 0, 0}), brick({0.5, 1, 1}, {0.25, 0, 0}))) ==
          count(brick({1, 1, 1})));
}

TEST_CASE("a pipe that is open at both ends holds fluid up to its mouths") {
    for (const double length : {0.25, 1.5}) {
        CAPTURE(length);
        const auto open = cells_of(pipe(0.5, length, 400), true);
        const auto exact =
            filled(cube_of(32),
                   {.form = Cylinder{1, length, 0}, .is_duct = true, .rotation = {10, 20, 30}});
        CHECK(cells_that_differ(open, exact) <= 2);
        const auto report = open.report(0);
        REQUIRE(report.holes == 2);
        CHECK(norm(report.flaws[0].position) == Approx(length / 2).margin(0.01));
        CHECK(report.flaws[0].size == Approx(1).margin(0.1));
        CHECK(report.volume.value_or(0) == Approx(pi / 4 * length).epsilon(1e-3));
    }
    const auto annulus = joined(pipe(0.8, 1), inverted(pipe(0.4, 1)));
    const auto held = [](const Triangles& wall) { return cells_of(wall, true).report(0).cells; };
    CHECK(held(annulus) == held(pipe(0.8, 1)) - held(pipe(0.4, 1)));
}

TEST_CASE("a sheet fills no cell, and is reported as one thin part") {
    for (const double belly : {0.0, 0.2}) {
        Triangles sail;
        add_patch(sail, 6, 6, [&](double u, double v) {
            return Vector{belly * std::sin(pi * u), u - 0.5, v - 0.5};
        });
        const auto voxels = cells_of(sail);
        CHECK(solid_cells(voxels) == 0);
        const auto report = voxels.report(0);
        CHECK(report.thin_parts == 1);
        CHECK_THAT(join(report.warnings), Contains("the flow does not see it"));
    }
}

TEST_CASE("well-resolved bodies are reported without a warning, and with their volume") {
    for (const std::size_t dimensions : {2, 3})
        for (const bool is_duct : {false, true})
            for (const Form& form :
                 std::vector<Form>{Sphere{1.3}, Box{{1, 0.6, 0.8}}, Cylinder{0.8, 1},
                                   mesh_of(ring()), mesh_of(brick({1, 0.6, 0.8}))}) {
                CAPTURE(dimensions, is_duct, form.index());
                const auto domain = cube_of(dimensions == 2 ? 128 : 40, dimensions);
                const Body body{.form = form, .is_duct = is_duct, .rotation = {11, 17, 33}};
                const auto report = filled(domain, body).report(0);
                CHECK(join(report.warnings).empty());
                CHECK(report.volume.value_or(0) == Approx(static_cast<double>(report.cells) *
                                                          std::pow(domain.spacing, dimensions))
                                                       .epsilon(0.015));
            }
}

TEST_CASE("parts thinner than a cell are found where they are") {
    const auto only_flaw = [](const Domain& domain, const Body& body) {
        const auto report = filled(domain, body).report(0);
        CHECK_THAT(join(report.warnings), Contains("thinner than a cell"));
        REQUIRE(report.thin_parts == 1);
        return report.flaws.back().position;
    };
    const Outline wedge{{{-0.8, -0.15}, {0.8, 0}, {-0.8, 0.15}}};
    for (const std::size_t dimensions : {2, 3})
        CHECK(only_flaw(cube_of(32, dimensions), {.form = wedge})[0] == Approx(0.64).margin(0.1));
    only_flaw(cube_of(32), {.form = Box{{1, 0.03, 1}}, .rotation = {0, 0, 20}});
    only_flaw(cube_of(32), {.form = Cylinder{0.02}});
    const auto speck = joined(ball(0.4), ball(0.01, {0.75, 0, 0}));
    CHECK(only_flaw(cube_of(32), {.form = mesh_of(speck)})[0] == Approx(0.75).margin(0.01));
    // The wall between two passages.
    const auto passages =
        joined(brick({1, 0.5, 1}, {0, 0.26, 0}), brick({1, 0.5, 1}, {0, -0.26, 0}));
    CHECK(norm(only_flaw(cube_of(32), {.form = mesh_of(passages), .is_duct = true})) < 0.01);
}

TEST_CASE("a body that misses the domain, fills it or is in another unit is told of") {
    const auto warnings = [](const Body& body, std::size_t dimensions = 3) {
        return join(filled(cube_of(8, dimensions), body).report(0).warnings);
    };
    CHECK_THAT(warnings({.name = "keel", .form = Sphere{1}, .position = {5, 0, 0}}),
               Contains("body 'keel' misses the domain: it reaches from (4.5, -0.5, -0.5)"));
    CHECK_THAT(warnings({.form = Sphere{1}, .position = {0, 0, 2}}, 2), Contains("z = 0"));
    CHECK_THAT(warnings({.form = mesh_of(ball(500))}),
               Contains("fills the domain") && Contains("millimetres"));
    CHECK(warnings({.form = mesh_of(ball(500)), .scale = 0.001}).empty());
    CHECK_THAT(warnings({.form = mesh_of(ball(0.5)), .scale = 0.001}), Contains("another unit"));
}

} // namespace
} // namespace quern::testing::voxels
