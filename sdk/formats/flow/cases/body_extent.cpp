#include "draft.hpp"

#include <quern/lbm/vectors.hpp>

#include <cmath>
#include <numbers>

namespace quern::formats::cases {
namespace {

/// A direction as the body's own axes see it.
Vector unturned(Vector direction, const Vector& rotation) {
    for (const std::size_t axis : {2, 1, 0}) {
        const double angle = -rotation[axis] * std::numbers::pi / 180;
        const double u = direction[(axis + 1) % 3];
        const double v = direction[(axis + 2) % 3];
        direction[(axis + 1) % 3] = std::cos(angle) * u - std::sin(angle) * v;
        direction[(axis + 2) % 3] = std::sin(angle) * u + std::cos(angle) * v;
    }
    return direction;
}

/// How far half of a length reaches. An endless one that lies across adds nothing.
double half_reach(double length, double share) {
    return std::abs(share) < 1e-12 ? 0 : length * std::abs(share) / 2;
}

// The farthest that each form reaches along a unit vector.
double reach_of(const lbm::Box& box, const Vector& way) {
    return half_reach(box.size[0], way[0]) + half_reach(box.size[1], way[1]) +
           half_reach(box.size[2], way[2]);
}

double reach_of(const lbm::Sphere& sphere, const Vector&) { return sphere.diameter / 2; }

double reach_of(const lbm::Cylinder& cylinder, const Vector& way) {
    const double across = std::hypot(way[(cylinder.axis + 1) % 3], way[(cylinder.axis + 2) % 3]);
    return half_reach(cylinder.length, way[cylinder.axis]) + half_reach(cylinder.diameter, across);
}

double reach_of(const lbm::Mesh& mesh, const Vector& way) {
    double most = -lbm::endless;
    for (const auto& triangle : *mesh.triangles)
        for (const auto& corner : triangle) most = std::max(most, lbm::dot(corner, way));
    return most;
}

double reach_of(const lbm::Outline& outline, const Vector& way) {
    double most = -lbm::endless;
    for (const auto& [x, y] : outline.points) most = std::max(most, x * way[0] + y * way[1]);
    return most + half_reach(outline.depth, way[2]);
}

double reach_of(const lbm::Mask& mask, const Vector& way) {
    double most = -lbm::endless;
    const float* cover = mask.cover->data();
    for (Index row = mask.rows - 1; row >= 0; --row)
        for (Index column = 0; column < mask.columns; ++column)
            if (*cover++ > 0.5F)
                most = std::max(most, (static_cast<double>(column) + 0.5) * way[0] +
                                          (static_cast<double>(row) + 0.5) * way[1]);
    return most * mask.pixel + reach_of(lbm::Box{{mask.pixel, mask.pixel, mask.depth}}, way);
}

} // namespace

std::array<double, 2> extent_of(const lbm::Body& body, const Vector& direction) {
    const auto reach = [&](double sign) {
        const auto way = unturned(lbm::scaled(direction, sign), body.rotation);
        return body.scale *
               std::visit([&](const auto& form) { return reach_of(form, way); }, body.form);
    };
    const double centre = lbm::dot(body.position, direction);
    return {centre - reach(-1), centre + reach(1)};
}

} // namespace quern::formats::cases
