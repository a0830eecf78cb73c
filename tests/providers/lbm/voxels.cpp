// Cells, wall fractions and frontal areas, against closed forms.
#include "providers/lbm/voxel_bodies.hpp"

#include <random>

namespace quern::testing::voxels {
namespace {

Outline rectangle(double width, double height, double depth) {
    const double x = width / 2;
    const double y = height / 2;
    return {{{-x, -y}, {x, -y}, {x, y}, {-x, y}}, depth};
}

/// Turns a point back about z, then y, then x.
Vector in_frame_of(const Body& body, Vector point) {
    point = minus(point, body.position);
    for (const std::size_t axis : {2, 1, 0}) {
        const double angle = -body.rotation[axis] * pi / 180;
        const double u = point[(axis + 1) % 3];
        const double v = point[(axis + 2) % 3];
        point[(axis + 1) % 3] = u * std::cos(angle) - v * std::sin(angle);
        point[(axis + 2) % 3] = u * std::sin(angle) + v * std::cos(angle);
    }
    return scaled(point, 1 / body.scale);
}

TEST_CASE("cells and walls are where a form's equation puts them, however it is placed") {
    using Level = double (*)(const Vector&);
    const Level in_brick = [](const Vector& p) {
        return std::max({std::abs(p[0]) - 0.5, std::abs(p[1]) - 0.3, std::abs(p[2]) - 0.4});
    };
    const Level in_bar = [](const Vector& p) {
        return std::max(std::abs(p[0]) - 0.5, std::abs(p[1]) - 0.3);
    };
    const std::vector<std::pair<Form, Level>> forms{
        {Sphere{1.2}, [](const Vector& p) { return norm(p) - 0.6; }},
        {Cylinder{0.8, 1.1, 1},
         [](const Vector& p) {
             return std::max(std::hypot(p[0], p[2]) - 0.4, std::abs(p[1]) - 0.55);
         }},
        {Cylinder{0.8}, [](const Vector& p) { return std::hypot(p[0], p[1]) - 0.4; }},
        {Box{{1, 0.6, 0.8}}, in_brick},
        {Box{{1, 0.6, endless}}, in_bar},
        {rectangle(1, 0.6, 0.8), in_brick},
        {rectangle(1, 0.6, endless), in_bar},
        {mesh_of(brick({1, 0.6, 0.8})), in_brick}};
    std::mt19937 dice(7);
    std::uniform_real_distribution<double> any(-1, 1);
    for (std::size_t k = 0; k < 4 * forms.size(); ++k) {
        CAPTURE(k);
        const auto level = forms[k / 4].second;
        const auto domain = k % 2 == 0 ? cube_of(12) : cube_of(30, 2);
        const Body body{.form = forms[k / 4].first,
                        .is_duct = k % 4 >= 2,
                        .scale = 1 + 0.2 * any(dice),
                        .rotation = scaled({any(dice), any(dice), any(dice)}, 360),
                        .position = scaled({any(dice), any(dice), any(dice)}, 0.15)};
        const auto voxels = filled(domain, body);
        Index within = 0;
        Index wrong = 0;
        for_each_cell(domain, [&](const Cell& cell) {
            const bool is_in = level(in_frame_of(body, domain.centre(cell))) <= 0;
            within += is_in ? 1 : 0;
            wrong += voxels.owners()[domain.index(cell)] != (is_in != body.is_duct ? 1 : 0) ? 1 : 0;
        });
        CHECK(wrong == 0);
        CHECK(voxels.report(0).cells == within);
        CHECK(worst_of(walls_of(domain, voxels), [&](const Wall& wall) {
                  return level(in_frame_of(body, wall.point));
              }) < 1e-12);
    }
}

TEST_CASE("centres on a face, an edge or a corner are within, for every form") {
    const Domain domain{3, {9, 9, 9}, 0.1, {0.3, 0.7, -0.2}};
    const auto centre = domain.centre({4, 4, 4});
    for (const Form& form : std::vector<Form>{Box{{0.4, 0.6, 0.2}}, rectangle(0.4, 0.6, 0.2),
                                              mesh_of(brick({0.4, 0.6, 0.2}))})
        for (const bool is_duct : {false, true}) {
            CAPTURE(form.index(), is_duct);
            const auto voxels = filled(domain, {.form = form,
                                                .is_duct = is_duct,
                                                .rotation = {90, 180, -270},
                                                .position = centre});
            CHECK(solid_cells(voxels) == (is_duct ? 729 - 105 : 105));
            CHECK(worst_of(walls_of(domain, voxels), [&](const Wall& wall) {
                      return wall.fraction - (is_duct ? 0 : 1);
                  }) < 2e-5);
        }
    // The numbers of whole points with x² + y² + z² <= 9, and with |x| + |y| + |z| <= 3.
    CHECK(solid_cells(filled(domain, {.form = Sphere{0.6}, .position = centre})) == 123);
    Triangles octahedron;
    for (const double x : {-0.3, 0.3})
        for (const double y : {-0.3, 0.3})
            for (const double z : {-0.3, 0.3})
                octahedron.push_back({{{x, 0, 0}, {0, y, 0}, {0, 0, z}}});
    CHECK(solid_cells(filled(domain, {.form = mesh_of(octahedron), .position = centre})) == 63);
}

TEST_CASE("a body that crosses periodic sides is the same body, moved") {
    const auto domain = cube_of(12);
    for (const bool is_duct : {false, true}) {
        Body body{.form = Sphere{1.3}, .is_duct = is_duct, .position = {0.03, -0.02, 0.05}};
        const auto middle = filled(domain, body, 7);
        body.position = plus(body.position, {1, -1, 1});
        const auto corner = filled(domain, body, 7);
        CHECK(solid_cells(corner) == solid_cells(middle));
        CHECK(worst_of(walls_of(domain, corner, true), [&](Wall wall) {
                  for (auto& at : wall.cell) at = (at + 6) % 12;
                  return wall.fraction - middle.fraction(wall.cell, wall.step, 0);
              }) < 1e-12);
        CHECK(corner.frontal_area(0, {1, 0, 0}) == Approx(pi * 0.65 * 0.65).epsilon(2e-4));
    }
    // A floor that is longer than the domain has no image, and ends at the side.
    const Domain flat{2, {8, 8, 1}};
    const auto floor = filled(flat, {.form = Box{{20, 4, endless}}, .position = {14, 0, 0}}, 1);
    CHECK(solid_cells(floor) == 8);
    CHECK(floor.fraction({0, 0, 0}, {-1, 0, 0}, 0) == 0.5);
}

TEST_CASE("ducts join, each owns its own wall, and obstacles stand in their fluid") {
    const Domain domain{2, {12, 10, 1}};
    const std::vector<Body> bodies{
        {.form = Box{{2, 20, endless}}, .position = {3, 0, 0}},
        {.form = Box{{12.2, 4.4, endless}}, .is_duct = true, .position = {0, 5, 0}},
        {.form = Box{{12, 8.2, endless}}, .is_duct = true, .position = {12, 5, 0}}};
    const Voxels voxels(domain, bodies);
    const auto owner = [&](Index x, Index y) { return +voxels.owners()[domain.index({x, y, 0})]; };
    CHECK(std::vector{owner(0, 5), owner(11, 1), owner(2, 5), owner(2, 7), owner(9, 9)} ==
          std::vector{0, 0, 1, 2, 3});
    CHECK(voxels.fraction({0, 6, 0}, {0, 1, 0}, 1) == Approx(0.7));
    CHECK(voxels.fraction({9, 8, 0}, {1, 1, 0}, 2) == Approx(0.6));
    CHECK(voxels.fraction({6, 6, 0}, {-1, 1, 0}, 1) == Approx(0.7));
}

TEST_CASE("a mask has its top row first, and its wall where the cover passes a half") {
    const std::vector<float> cover{1, 0, 0, 1, 0.375, 0, 1, 1, 1};
    const Mask mask{std::make_shared<const std::vector<float>>(cover), 3, 3, 2};
    const auto voxels = filled({2, {4, 3, 1}, 2}, {.form = mask});
    CHECK(std::ranges::equal(voxels.owners(), std::vector{1, 1, 1, 0, 1, 0, 0, 0, 1, 0, 0, 0}));
    CHECK(voxels.fraction({1, 1, 0}, {-1, 0, 0}, 0) == Approx(0.2));
    CHECK(voxels.fraction({3, 0, 0}, {-1, 0, 0}, 0) == Approx(0.5));
    CHECK(voxels.report(0).high[1] == Approx(6));

    std::mt19937 dice(3);
    std::vector<float> noise(400);
    for (auto& value : noise) value = static_cast<float>(dice() % 5) / 4 + 0.01F;
    const Mask specks{std::make_shared<const std::vector<float>>(noise), 20, 20};
    const auto cells = filled({2, {20, 20, 1}}, {.form = specks});
    for (std::size_t k = 0; k < 400; ++k)
        REQUIRE((cells.owners()[k] == 1) == (noise[(19 - k / 20) * 20 + k % 20] > 0.5));
}

TEST_CASE("a frontal area is that of the shadow within the domain") {
    const auto area = [](std::size_t dimensions, const Body& body, const Vector& direction) {
        return filled(cube_of(16, dimensions), body).frontal_area(0, direction);
    };
    const Vector x{1, 0, 0};
    CHECK(area(3, {.form = Sphere{0.7}}, {1, 2, 3}) == Approx(pi * 0.35 * 0.35).epsilon(1e-14));
    CHECK(area(3, {.form = Cylinder{0.3}}, x) == Approx(0.6).epsilon(1e-13));
    CHECK(area(2, {.form = Cylinder{0.3}}, x) == Approx(0.3).epsilon(1e-14));
    CHECK(area(2, {.form = Sphere{1}, .position = {0, 0, 0.3}}, {1, 1, 0}) == Approx(0.8));
    CHECK(area(3, {.form = Sphere{1}, .position = {0, 1, 0}}, x) == Approx(pi / 8).epsilon(1e-4));
    CHECK(area(3, {.form = Sphere{1}, .position = {1.3, 0, 0}}, x) ==
          Approx(pi * 0.16).epsilon(1e-4));
    CHECK(area(3, {.form = Sphere{1}, .position = {3, 0, 0}}, x) == 0);
    const Vector turn{20, 35, 50};
    for (const auto& direction : {x, Vector{0, 0, -1}, Vector{1, -2, 1}})
        CHECK(area(3, {.form = mesh_of(brick({1, 0.6, 0.8})), .rotation = turn}, direction) ==
              Approx(area(3, {.form = Box{{1, 0.6, 0.8}}, .rotation = turn}, direction))
                  .epsilon(1e-4));
    // Two plates side by side hide each other in part.
    const auto plates = joined(brick({0.1, 0.5, 0.5}), brick({0.1, 0.5, 0.5}, {0.4, 0.2, 0.13}));
    CHECK(area(3, {.form = mesh_of(plates)}, x) == Approx(0.5 - 0.3 * 0.37).epsilon(1e-4));
}

TEST_CASE("a bad body is refused by its name") {
    const double nan = std::nan("");
    const auto blank = std::make_shared<const std::vector<float>>(4);
    for (auto [body, cause] : std::vector<std::pair<Body, std::string>>{
             {{.form = Sphere{0}}, "diameter must be positive"},
             {{.form = Sphere{endless}}, "diameter must be positive and finite"},
             {{.form = Box{{1, -1, 1}}}, "size must be positive, not -1"},
             {{.form = Cylinder{1, nan}}, "length must be positive"},
             {{.form = Cylinder{1, 1, 3}}, "axis must be"},
             {{.form = Mesh{}}, "no triangles"},
             {{.form = mesh_of(Triangles(2))}, "none of its triangles has an area"},
             {{.form = mesh_of({{}, {{{0, nan, 0}}}})}, "triangle 2 has the coordinate nan"},
             {{.form = Outline{{{0, 0}, {1, 1}}}}, "at least 3 points"},
             {{.form = Mask{blank, 3, 2}}, "3 x 2 pixels has 4 values"},
             {{.form = Mask{blank, 2, 2}}, "no pixel"},
             {{.scale = 0}, "scale must be"},
             {{.scale = 1e200}, "check its unit"},
             {{.rotation = {0, nan, 0}}, "rotation must be finite"},
             {{.position = {1e300, 0, 0}}, "cells from the domain"}}) {
        body.name = "keel";
        CHECK_THROWS_WITH(filled(cube_of(4), body), Contains("body 'keel'") && Contains(cause));
    }
    CHECK_THROWS_WITH(Voxels(cube_of(4), std::vector<Body>(251)), Contains("at most 250"));
    CHECK_THROWS_AS(filled(cube_of(0), {}), InvalidArgument);
    CHECK_THROWS_AS(filled(cube_of(4), {}).report(1), InvalidArgument);
}

TEST_CASE("filling cells reports its progress and can be stopped") {
    const std::vector<Body> bodies{{.form = mesh_of(pipe(0.8, 3)), .is_duct = true}, {}};
    std::vector<double> heard;
    const Voxels voxels(cube_of(16), bodies, 0, {{}, [&](double done) { heard.push_back(done); }});
    CHECK(std::ranges::is_sorted(heard));
    CHECK(heard.back() == 1);
    const std::stop_source source;
    source.request_stop();
    CHECK_THROWS_AS(Voxels(cube_of(16), bodies, 0, {source.get_token()}), Cancelled);
    CHECK_THROWS_AS(voxels.report(0, {source.get_token()}), Cancelled);
}

} // namespace
} // namespace quern::testing::voxels
