#include "nbody/projection.hpp"

#include <numbers>

namespace quern::command {
namespace {

using nbody::Vector;
using Moments = std::array<Vector, 3>;

double dot(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

Vector cross(const Vector& a, const Vector& b) {
    return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

Vector unit_along(const Vector& v) {
    const double length = std::hypot(v[0], v[1], v[2]);
    if (!std::isnormal(length)) return {};
    return {v[0] / length, v[1] / length, v[2] / length};
}

Vector product(const Moments& moments, const Vector& v) {
    return {dot(moments[0], v), dot(moments[1], v), dot(moments[2], v)};
}

/// The eigenvector of the least eigenvalue, by powers of 1 - moments.
Vector thinnest_direction(const Moments& moments) {
    Vector normal{0.11, 0.23, 0.97};
    for (int i = 0; i < 500; ++i) {
        const auto pull = product(moments, normal);
        normal = unit_along({normal[0] - pull[0], normal[1] - pull[1], normal[2] - pull[2]});
    }
    return normal[2] < 0 ? Vector{-normal[0], -normal[1], -normal[2]} : normal;
}

} // namespace

Projection Projection::fitted_to(std::span<const Vector> directions) {
    Moments moments{};
    for (const auto& direction : directions) {
        const auto unit = unit_along(direction);
        for (std::size_t i = 0; i < 9; ++i)
            moments[i / 3][i % 3] +=
                unit[i / 3] * unit[i % 3] / static_cast<double>(directions.size());
    }
    const auto normal = thinnest_direction(moments);
    const double enough = 1.6 * dot(normal, product(moments, normal)) + 0.01;
    if (moments[2][2] <= enough) return {};
    if (moments[1][1] <= enough) return {{{{1, 0, 0}, {0, 0, 1}}}};
    if (moments[0][0] <= enough) return {{{{0, 1, 0}, {0, 0, 1}}}};
    const auto upwards = unit_along(cross(normal, {1, 0, 0}));
    return {{cross(upwards, normal), upwards}};
}

std::array<double, 2> Projection::of(const Vector& vector) const {
    return {dot(axes[0], vector), dot(axes[1], vector)};
}

std::string Projection::axis_name(std::size_t which) const {
    if (!tilt().empty()) return which == 0 ? "x′" : "y′";
    return {"xyz"[std::ranges::max_element(axes[which]) - axes[which].begin()]};
}

std::string Projection::tilt() const {
    if (std::ranges::count(axes[0], 0) == 2 && std::ranges::count(axes[1], 0) == 2) return {};
    const double angle = std::acos(std::min(cross(axes[0], axes[1])[2], 1.0));
    return message("tilted by {}° from the xy plane", std::lround(angle * 180 / std::numbers::pi));
}

} // namespace quern::command
