// Bodies to fill, and ways to look at their cells.
#pragma once

#include <quern/lbm/vectors.hpp>
#include <quern/lbm/voxels.hpp>

#include <catch2/catch.hpp>
#include <numbers>

namespace quern::testing::voxels {

using namespace quern::lbm;
using Catch::Contains;
using std::numbers::pi;
using Triangles = std::vector<std::array<Vector, 3>>;

/// From -1 to 1 on each axis.
inline Domain cube_of(Index cells, std::size_t dimensions = 3) {
    return {dimensions,
            {cells, cells, dimensions == 3 ? cells : 1},
            2 / static_cast<double>(cells),
            {-1, -1, dimensions == 3 ? -1.0 : 0.0}};
}

inline Voxels filled(const Domain& domain, const Body& body, unsigned periodic = 0) {
    return {domain, std::span(&body, 1), periodic};
}

inline Mesh mesh_of(Triangles triangles) {
    return {std::make_shared<const Triangles>(std::move(triangles))};
}

inline Index solid_cells(const Voxels& voxels) {
    return std::ssize(voxels.owners()) - std::ranges::count(voxels.owners(), 0);
}

inline Index cells_that_differ(const Voxels& a, const Voxels& b) {
    const auto first = a.owners();
    const auto second = b.owners();
    Index count = 0;
    for (std::size_t k = 0; k < first.size(); ++k) count += first[k] != second[k] ? 1 : 0;
    return count;
}

template <class Visit> void for_each_cell(const Domain& domain, const Visit& visit) {
    for (Index z = 0; z < domain.cells[2]; ++z)
        for (Index y = 0; y < domain.cells[1]; ++y)
            for (Index x = 0; x < domain.cells[0]; ++x) visit(Cell{x, y, z});
}

struct Wall {
    Cell cell;
    Cell step;
    double fraction;
    Vector point;
};

/// Those of all links, and if it `wraps` also of those through the sides.
inline std::vector<Wall> walls_of(const Domain& domain, const Voxels& voxels, bool wraps = false) {
    const VelocitySet steps(domain.dimensions == 2 ? Lattice::d2q9 : Lattice::d3q27);
    const auto* owners = voxels.owners().data();
    std::vector<Wall> walls;
    for_each_cell(domain, [&](const Cell& solid) {
        const auto owner = owners[domain.index(solid)];
        for (std::size_t k = 1; owner != 0 && k < steps.size(); ++k) {
            Wall wall{{}, steps[k], 0, {}};
            bool is_within = true;
            for (std::size_t axis = 0; axis < 3; ++axis) {
                const Index at = solid[axis] - wall.step[axis];
                wall.cell[axis] = (at + domain.cells[axis]) % domain.cells[axis];
                is_within = is_within && at == wall.cell[axis];
            }
            if (owners[domain.index(wall.cell)] != 0 || !(is_within || wraps)) continue;
            wall.fraction = voxels.fraction(wall.cell, wall.step, owner - 1);
            wall.point = domain.centre(wall.cell);
            for (std::size_t axis = 0; axis < 3; ++axis)
                wall.point[axis] +=
                    wall.fraction * static_cast<double>(wall.step[axis]) * domain.spacing;
            walls.push_back(wall);
        }
    });
    REQUIRE(!walls.empty());
    return walls;
}

template <class Error> double worst_of(const std::vector<Wall>& walls, const Error& error) {
    double worst = 0;
    for (const auto& wall : walls)
        if (const double size = std::abs(error(wall)); !(size <= worst)) worst = size;
    return worst;
}

/// A surface over the unit square. It faces the way of d/du x d/dv.
template <class Map> void add_patch(Triangles& triangles, int across, int up, const Map& map) {
    const auto at = [&](int i, int j) { return map(1.0 * i / across, 1.0 * j / up); };
    for (int i = 0; i < across; ++i)
        for (int j = 0; j < up; ++j) {
            triangles.push_back({at(i, j), at(i + 1, j), at(i + 1, j + 1)});
            triangles.push_back({at(i, j), at(i + 1, j + 1), at(i, j + 1)});
        }
}

/// A cube of side 2 whose points are mapped. Each face may have more squares than the one before.
template <class Map> Triangles mapped_cube(int squares, const Map& map, int more = 0) {
    Triangles triangles;
    for (std::size_t side = 0; side < 6; ++side, squares += more)
        add_patch(triangles, squares, squares, [&](double u, double v) {
            const bool is_high = side % 2 == 1;
            Vector point{};
            point[side / 2] = is_high ? 1 : -1;
            point[(side / 2 + 1) % 3] = 2 * (is_high ? u : v) - 1;
            point[(side / 2 + 2) % 3] = 2 * (is_high ? v : u) - 1;
            return map(point);
        });
    return triangles;
}

inline Triangles ball(double radius, const Vector& centre = {}, int squares = 8, int more = 0) {
    const auto map = [&](const Vector& p) { return plus(centre, scaled(p, radius / norm(p))); };
    return mapped_cube(squares, map, more);
}

inline Triangles brick(const Vector& size, const Vector& centre = {}, int more = 0) {
    const auto map = [&](const Vector& p) {
        return plus(centre, {p[0] * size[0] / 2, p[1] * size[1] / 2, p[2] * size[2] / 2});
    };
    return mapped_cube(1, map, more);
}

inline Triangles joined(Triangles a, const Triangles& b) {
    a.insert(a.end(), b.begin(), b.end());
    return a;
}

inline Triangles inverted(Triangles triangles) {
    for (auto& corners : triangles) std::swap(corners[0], corners[1]);
    return triangles;
}

/// Along x, and open at both ends.
inline Triangles pipe(double radius, double length, int sides = 48) {
    Triangles triangles;
    add_patch(triangles, sides, 1, [&](double u, double v) {
        return Vector{(v - 0.5) * length, radius * std::cos(2 * pi * u),
                      radius * std::sin(2 * pi * u)};
    });
    return triangles;
}

} // namespace quern::testing::voxels
