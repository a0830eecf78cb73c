// Where a link meets a wall.
#include "lbm/geometry/scene.hpp"

namespace quern::lbm::geometry {
namespace {

/// In increasing order. The fluid leaves a duct only where it enters no other.
Spans spans_of_wall(const Scene& scene, const PlacedBody& body, const Line& line, Extent extent) {
    Spans spans;
    if (body.is_duct) {
        for (const auto& other : scene.bodies)
            if (other.is_duct) other.add_spans(line, extent, spans);
    } else {
        body.add_spans(line, extent, spans);
    }
    unite(spans);
    return spans;
}

/// The least t from `start` on that is solid, or `endless`.
double first_solid(const Spans& spans, bool is_duct, double start) {
    for (const auto& span : spans) {
        if (span.end.t < start) continue;
        if (!is_duct) return std::max(span.begin.t, start);
        return span.begin.t <= start ? span.end.t : start;
    }
    return is_duct ? start : endless;
}

/// The wall is sought as the cells were filled, and then moved on to the exact surface.
double wall_from(const Scene& scene, const PlacedBody& body, const Line& line, double start) {
    const double rough =
        first_solid(spans_of_wall(scene, body, line, Extent::touching), body.is_duct, start);
    for (const auto& span : spans_of_wall(scene, body, line, Extent::exact)) {
        const double exact = body.is_duct ? span.end.t : span.begin.t;
        if (std::abs(exact - rough) < 1000 * touch) return exact;
    }
    return rough;
}

bool stands_alone(const Scene& scene, const PlacedBody& body) {
    return body.positions.size() == 1 &&
           (!body.is_duct || std::ranges::count_if(scene.bodies, &PlacedBody::is_duct) == 1);
}

} // namespace

double wall_fraction(const Scene& scene, const Cell& cell, const Cell& step, std::size_t index) {
    const auto& body = scene.bodies[index];
    const Line link{point_of(cell), point_of(step)};
    const Cell beyond{cell[0] + step[0], cell[1] + step[1], cell[2] + step[2]};
    const Cell neighbour = scene.wrapped(beyond);
    if (neighbour == beyond && stands_alone(scene, body))
        if (const auto t =
                body.shape->only_crossing({minus(link.from, body.positions[0]), link.along}))
            return *t;
    double t = wall_from(scene, body, link, 0);
    // The second half of a link through a periodic side lies at the other end of the domain.
    if (neighbour != beyond && t >= 0.5)
        t = wall_from(scene, body, {minus(point_of(neighbour), link.along), link.along}, 0.5);
    return std::clamp(t, 0.0, 1.0);
}

} // namespace quern::lbm::geometry
