#include "lbm/setup/speeds.hpp"

#include <quern/lbm/vectors.hpp>

#include <cmath>

namespace quern::lbm {
namespace {

/// Points on a plain grid would all miss the crests of some wave.
double highest_sample(const VectorField& field, const Domain& domain,
                      std::optional<std::size_t> side = {}) {
    const Vector strides{std::sqrt(2.), std::sqrt(3.), std::sqrt(5.)};
    double highest = 0;
    for (int sample = 0; sample < 2000; ++sample) {
        Vector point{};
        for (std::size_t axis = 0; axis < domain.dimensions; ++axis) {
            const double share = side && *side / 2 == axis
                                     ? static_cast<double>(*side % 2)
                                     : std::fmod(0.5 + sample * strides[axis], 1);
            point[axis] = domain.origin[axis] +
                          share * static_cast<double>(domain.cells[axis]) * domain.spacing;
        }
        // A formula need only hold where there is fluid, and is checked there.
        if (const double speed = norm(field(point)); std::isfinite(speed))
            highest = std::max(highest, speed);
    }
    return highest;
}

double highest_on_side(const Flow& flow, std::size_t index) {
    const auto& side = flow.sides[index];
    if (side.kind != Side::Kind::wall && side.kind != Side::Kind::inlet) return 0;
    if (side.velocity_at) return highest_sample(side.velocity_at, flow.domain, index);
    if (side.kind == Side::Kind::wall || side.profile == Profile::uniform)
        return norm(side.velocity);
    return norm(side.velocity) * (flow.domain.dimensions == 2 ? 1.5 : 2.25);
}

double highest_on_body(const Body& body, const Reference& reference) {
    double diameter = reference.length;
    if (const auto* sphere = std::get_if<Sphere>(&body.form))
        diameter = sphere->diameter * body.scale;
    if (const auto* cylinder = std::get_if<Cylinder>(&body.form))
        diameter = cylinder->diameter * body.scale;
    return norm(body.velocity) + norm(body.spin) * diameter / 2;
}

} // namespace

double highest_given_speed(const Flow& flow) {
    double highest = flow.reference.speed;
    for (std::size_t side = 0; side < 2 * flow.domain.dimensions; ++side)
        highest = std::max(highest, highest_on_side(flow, side));
    for (const auto& body : flow.bodies)
        highest = std::max(highest, highest_on_body(body, flow.reference));
    if (flow.start.velocity)
        highest = std::max(highest, highest_sample(flow.start.velocity, flow.domain));
    return highest;
}

} // namespace quern::lbm
