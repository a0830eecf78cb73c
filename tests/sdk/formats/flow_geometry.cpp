// STL files, aerofoils and masks.
#include "files.hpp"
#include "support/skip.hpp"

#include <quern/formats/geometry.hpp>
#include <quern/lbm/voxels.hpp>

#include <numbers>

namespace quern::testing::forms {
namespace {

using namespace quern::formats;
using Catch::Contains;

const std::string facet = "facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1.5 0 0\n"
                          "vertex 0 -2 0.25\nendloop\nendfacet\n";
const std::array<lbm::Vector, 3> triangle{{{0, 0, 0}, {1.5, 0, 0}, {0, -2, 0.25}}};

std::string binary_stl(std::string header, std::uint32_t count, float last = 0.25) {
    header.resize(80, ' ');
    const std::array<float, 12> record{std::nanf(""), 0, 0, 0, 0, 0, 1.5, 0, 0, 0, -2, last};
    header.append(reinterpret_cast<const char*>(&count), 4);
    return header.append(reinterpret_cast<const char*>(record.data()), 48).append(2, '\0');
}

/// The volume of a body's cells, on a grid that has so many along its longest side.
double voxel_volume(const lbm::Form& form, std::size_t dimensions, Index across) {
    const lbm::Body body{.form = form, .rotation = {0, 0, 23}};
    const auto place = lbm::Voxels({dimensions}, std::span(&body, 1)).report(0);
    lbm::Domain domain{dimensions, {1, 1, 1}, 0};
    for (std::size_t axis = 0; axis < dimensions; ++axis)
        domain.spacing = std::max(domain.spacing, place.high[axis] - place.low[axis]);
    domain.spacing /= static_cast<double>(across);
    for (std::size_t axis = 0; axis < dimensions; ++axis) {
        domain.origin[axis] = place.low[axis] - 0.2113 * domain.spacing;
        domain.cells[axis] = across + 1;
    }
    const lbm::Voxels voxels(domain, std::span(&body, 1));
    return static_cast<double>(std::ranges::count(voxels.owners(), 1)) *
           std::pow(domain.spacing, dimensions);
}

TEST_CASE("STL files are read however they are written") {
    const TemporaryFolder folder;
    std::string wide = "\xFF\xFE";
    for (const char c : "solid\n" + facet + "endsolid\n") wide += {c, '\0'};
    for (const auto& text : std::vector<std::string>{
             "solid a vertex of a facet\n" + facet + "endsolid",
             "solid empty\nendsolid\nsolid b\n" + facet + "end solid b\n\x1a",
             ("\uFEFFSOLID\r\n\tFACET NORMAL -1.#IND nan 0\r\nOuter Loop\r\nVertex -0 +0. .0\r\n"
              "VERTEX 0.15D+01 0 0 vertex 0,0 -2,0 25e-2\r\nENDLOOP\r\nENDFACET\r\nENDSOLID\r\n"),
             wide, binary_stl("", 1), binary_stl("solid facet vertex\n", 1),
             binary_stl("solid part", 1) + "\n"}) {
        CAPTURE(text);
        CHECK(*read_stl(folder.write("a.stl", text)).triangles == std::vector{triangle});
    }
    const auto solid = "solid\n" + facet + "endsolid\n";
    CHECK(read_stl(folder.write("a.stl", solid + solid)).triangles->size() == 2);
}

TEST_CASE("a bad STL file is refused with the place and the cause") {
    const TemporaryFolder folder;
    const auto start = "solid\n" + facet + "facet\nouter loop\n";
    for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
             {"", "a.stl: it has no triangles"},
             {binary_stl("solid", 0), "no triangles"},
             {binary_stl("solid", 4'000'000'000), "declares 4000000000 triangles"},
             {binary_stl("", 2), "134 bytes hold only 1"},
             {binary_stl("", 1, std::nanf("")), "corner 3 of triangle 1 has the coordinate nan"},
             {"v 1 2 3\n", "a.stl:1: an STL file begins with 'solid', not 'v'"},
             {"solid\n" + facet, "without 'endsolid'"},
             {start, "a.stl:10: the file ends within triangle 2"},
             {start + "vertex 1 NaN 3", "a.stl:11: corner 1 of triangle 2"},
             {start + "vertex 1 2\n", "needs 3 numbers"},
             {start + "vertex 1 2 3 4\n", "not '4'"},
             {start + "vertex 1 2 x\n", "a.stl:11: in triangle 2, 'x'"},
             {start + "vertex 1 2 3\nendloop endfacet", "triangle 2 has 1 corners"}}) {
        const auto path = folder.write("a.stl", text);
        CHECK_THAT(refusal([&] { read_stl(path); }), Contains(cause));
    }
}

TEST_CASE("the voxel volumes of public meshes converge to their own") {
    SKIP_UNLESS(exists(outside_data("flow")), "../shared/data/flow is absent");
    for (const auto& [name, volume] :
         std::vector<std::pair<std::string, double>>{{"HalfDonut_ascii.stl", 2.343149},
                                                     {"HalfDonut_binary.stl", 2.343149},
                                                     {"angle_block.stl", 1.145523},
                                                     {"unit_sphere.stl", 4.152741}}) {
        CAPTURE(name);
        const lbm::Body body{.form = read_stl(outside_data("flow") / name)};
        const auto report = lbm::Voxels({.spacing = 0.05}, std::span(&body, 1)).report(0);
        CHECK(report.holes == 0);
        CHECK(report.volume.value_or(0) == Approx(volume).epsilon(1e-6));
        // A face along the grid is placed within half a cell.
        for (const Index across : {32, 128})
            CHECK(voxel_volume(body.form, 3, across) ==
                  Approx(volume).epsilon(1 / static_cast<double>(across)));
    }
}

TEST_CASE("aerofoils are read in every order and notation") {
    const TemporaryFolder folder;
    std::vector<std::array<double, 2>> points{{1, 0}, {0.5, 0.125}, {0, 0}, {0.25, -0.0625}};
    for (const std::string text :
         {"1 0\n.5 .125\n0 0\n.25 -.0625\n",
          "NACA 4412\r\n1 0\r\n.5 .125\r\n0 0\r\n.25 -.0625\r\n1 0",
          "0012\nx,y\n100,0\n50,12.5\n0,0\n25,-6.25\n100,0\n\nFrom a report of 1933\n",
          "x;y\n1;0\n0,5;0,125\n0;0\n0,25;-0,0625\n", "3, 0\n2, 0.25\n1, 0\n1.5, -0.125\n",
          "1\t0\t0\n0.5\t0.125\t0\n0\t0\t0\n0.25\t-0.0625\t0 # last\n",
          "Lednicer\n3. 3.\n\n0 0\n.5 .125\n1 0\n\n0 0\n.25 -.0625\n1 0\n",
          "0 0\n.5 .125\n1 0\n0 0\n.25 -.0625\n1 0\n"}) {
        CAPTURE(text);
        CHECK(read_aerofoil(folder.write("a.dat", text)).points == points);
    }
    for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
             {"title\n", "at least 3 lines"},
             {"1 0\n.5 .1\n0 O\n.5 -.1\n", "a.dat:3: expected a point's x and y, not '0 O'"},
             {"1 0\n.5 nan\n0 0\n", "a.dat:2: the point '.5 nan' is not finite"},
             {"L\n3. 3.\n0 0\n.5 .1\n1 0\n0 0\n", "a.dat:2: it declares 3 and 3 points"},
             {"1 0\n1 1\n1 2\n", "no chord"},
             {"0 1\n.1 .5\n0 0\n", "The first column must run along the chord"},
             {"1 0\n0 0\n.5 (.1)\n", "a.dat:3: expected a point"},
             {"9 0\n8 1\n7 1\n6 1\n5 1\n4 1\n3 1\n2 1\n0 0\n", "one side only"}}) {
        const auto path = folder.write("a.dat", text);
        CHECK_THAT(refusal([&] { read_aerofoil(path); }), Contains(cause));
    }
}

TEST_CASE("public aerofoils have their areas in cells") {
    SKIP_UNLESS(exists(outside_data("flow")), "../shared/data/flow is absent");
    // A NACA section of four digits has 0.68508 times its thickness. That of the E387 is NumPy's
    // trapezoidal rule on the file.
    for (const auto& [name, area] : std::vector<std::pair<std::string, double>>{
             {"naca2412.dat", 0.68508 * 0.12}, {"e387.dat", 0.057285}})
        CHECK(voxel_volume(read_aerofoil(outside_data("flow") / name), 2, 1024) ==
              Approx(area).epsilon(2e-3));
}

TEST_CASE("what is dark and opaque in a picture is inside") {
    const TemporaryFolder folder;
    const auto cover = [&](const std::string& text, bool is_inverted = false) {
        return *read_mask(folder.write("mask.pnm", text), is_inverted).cover;
    };
    const auto near = [](const std::vector<float>& values) {
        return Catch::Approx(values).margin(1e-3);
    };
    CHECK_THAT(cover("P1 2 1 1 0"), near({1, 0}));
    CHECK_THAT(cover("P2 3 1 255 0 51 204"), near({1, 0.8F, 0.2F}));
    CHECK_THAT(cover("P2 3 1 255 0 51 204", true), near({0, 0.2F, 0.8F}));
    CHECK_THAT(cover("P2 2 1 255 0 1", true), near({0, 1}));
    CHECK_THAT(cover("P2 2 1 65535 13107 65535"), near({0.8F, 0}));
    CHECK_THAT(cover("P3 2 1 255 255 0 0 255 255 0"), near({0.701F, 0.114F}));
    const std::string header = "P7\nWIDTH 3\nHEIGHT 1\nDEPTH 2\nMAXVAL 255\nENDHDR\n";
    CHECK_THAT(cover(header + std::string("\0\xFF\0\x33\0\0", 6)), near({1, 0.2F, 0}));
    CHECK_THAT(refusal([&] { cover("P2 1 1 255 255"); }), Contains("nothing in it is inside"));
}

TEST_CASE("the grey edge of a disc puts its wall between the pixels") {
    const TemporaryFolder folder;
    std::string text = "P2 40 40 255\n";
    for (int y = 0; y < 40; ++y)
        for (int x = 0; x < 40; ++x) {
            const double beyond = std::hypot(x - 19.3, y - 19.6) - 15.2;
            text += message("{} ", std::lround(255 * std::clamp(0.5 + beyond / 3, 0.0, 1.0)));
        }
    const lbm::Body disc{.form = read_mask(folder.write("disc.pgm", text))};
    const lbm::Voxels voxels({2, {40, 40, 1}}, std::span(&disc, 1));
    CHECK(voxels.frontal_area(0, {1, 0, 0}) == Approx(30.4).margin(0.03));
    CHECK(voxels.report(0).volume.value_or(0) ==
          Approx(std::numbers::pi * 15.2 * 15.2).epsilon(2e-3));
}

} // namespace
} // namespace quern::testing::forms
