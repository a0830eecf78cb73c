#include "lbm/geometry/scene.hpp"

namespace quern::lbm::geometry {
namespace {

/// A position that is meant to be on a centre or between two is put there to the last bit, so that
/// both sides of a symmetric body round alike.
Vector position_in_cells(const Domain& domain, const Body& body) {
    Vector position{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const double cells =
            axis < domain.dimensions
                ? (body.position[axis] - domain.origin[axis]) / domain.spacing - 0.5
                : body.position[axis] / domain.spacing;
        const double halves = std::round(2 * cells) / 2;
        position[axis] = std::abs(cells - halves) < 1e-9 ? halves : cells;
    }
    return position;
}

void add_images(const Scene& scene, PlacedBody& body) {
    const auto own = body.bounds();
    const auto box = scene.box();
    if (own.within(box).is_empty()) return;
    for (std::size_t axis = 0; axis < scene.domain.dimensions; ++axis) {
        const double period = box.extent()[axis];
        if ((scene.periodic >> axis & 1U) == 0 || own.extent()[axis] > period - touch) continue;
        const bool is_below = own.low[axis] < box.low[axis];
        if (!is_below && own.high[axis] <= box.high[axis]) continue;
        const auto shift = scaled(unit_vector(axis), is_below ? period : -period);
        for (std::size_t k = 0, count = body.positions.size(); k < count; ++k)
            body.positions.push_back(plus(body.positions[k], shift));
    }
}

ShapePointer placed_shape(const Body& body, double spacing, const Control& control) {
    const Placement placement(body, spacing);
    const auto shape = [&]<class Kind>(const Kind& form) {
        if constexpr (std::is_same_v<Kind, Mesh>)
            return shape_of(form, placement, body.is_duct, control);
        else
            return shape_of(form, placement);
    };
    return std::visit(shape, body.form);
}

} // namespace

Bounds Scene::box() const {
    Bounds all{{}, {}};
    for (std::size_t axis = 0; axis < domain.dimensions; ++axis) {
        all.low[axis] = -0.5;
        all.high[axis] = static_cast<double>(domain.cells[axis]) - 0.5;
    }
    return all;
}

Region Scene::cells_near(const Bounds& bounds, double margin) const {
    Region region;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const auto [begin, end] = cells_of(
            {{bounds.low[axis] - margin}, {bounds.high[axis] + margin}}, domain.cells[axis]);
        region.begin[axis] = begin;
        region.end[axis] = std::max(begin, end);
    }
    return region;
}

Cell Scene::wrapped(Cell cell) const {
    for (std::size_t axis = 0; axis < domain.dimensions; ++axis) {
        const Index count = domain.cells[axis];
        if ((periodic >> axis & 1U) != 0 && (cell[axis] < 0 || cell[axis] >= count))
            cell[axis] = (cell[axis] % count + count) % count;
    }
    return cell;
}

bool Scene::holds(const Cell& cell) const {
    for (std::size_t axis = 0; axis < 3; ++axis)
        if (cell[axis] < 0 || cell[axis] >= domain.cells[axis]) return false;
    return true;
}

Vector Scene::in_metres(const Vector& point) const {
    return plus(domain.centre({}), scaled(point, domain.spacing));
}

Scene place(const Domain& domain, std::span<const Body> bodies, unsigned periodic,
            const Control& control) {
    Scene scene{domain, periodic, {}, {}};
    const double share = 1 / static_cast<double>(std::max<std::size_t>(bodies.size(), 1));
    for (const auto& body : bodies) {
        const double done = share * static_cast<double>(scene.bodies.size());
        const bool is_drawn = !std::holds_alternative<Box>(body.form) &&
                              !std::holds_alternative<Sphere>(body.form) &&
                              !std::holds_alternative<Cylinder>(body.form);
        scene.bodies.push_back(
            {body.name,
             body.is_duct,
             is_drawn,
             placed_shape(body, domain.spacing, control.part(done, done + share)),
             {position_in_cells(domain, body)}});
        add_images(scene, scene.bodies.back());
    }
    return scene;
}

} // namespace quern::lbm::geometry
