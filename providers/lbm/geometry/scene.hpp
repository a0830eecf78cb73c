// The bodies on the grid. Lengths are in cells, and cell i is centred on i.
#pragma once

#include "lbm/geometry/shape.hpp"

namespace quern::lbm::geometry {

struct PlacedBody {
    std::string name;
    bool is_duct = false;
    /// Whether its form came in units of its own.
    bool is_drawn = false;
    ShapePointer shape;
    /// Its own, then those of its periodic images.
    std::vector<Vector> positions;

    void add_spans(const Line& line, Extent extent, Spans& spans) const {
        for (const auto& position : positions)
            shape->add_spans({minus(line.from, position), line.along}, extent, spans);
    }
    /// Replaces `spans` by those of all its images, in order and apart.
    void find_spans(const Line& line, Extent extent, Spans& spans) const {
        spans.clear();
        add_spans(line, extent, spans);
        unite(spans);
    }
    Bounds bounds() const {
        Bounds all;
        for (const auto& position : positions) all.add(shape->bounds().moved(position));
        return all;
    }
};

struct Scene {
    Domain domain;
    unsigned periodic = 0;
    std::vector<PlacedBody> bodies;
    std::vector<std::uint8_t> owners;

    /// Flat in two dimensions.
    Bounds box() const;
    /// The cells whose centres are within `margin` of the bounds on every axis.
    Region cells_near(const Bounds& bounds, double margin) const;
    /// The cell that stands for one beyond a periodic side. Others stay as they are.
    Cell wrapped(Cell cell) const;
    bool holds(const Cell& cell) const;
    bool is_fluid(const Cell& cell) const { return owners[domain.index(cell)] == 0; }
    Vector in_metres(const Vector& point) const;
};

inline Vector point_of(const Cell& cell) {
    return {static_cast<double>(cell[0]), static_cast<double>(cell[1]),
            static_cast<double>(cell[2])};
}

/// The first cell and the one past the last whose centres a span holds, of `count` in a row.
inline std::array<Index, 2> cells_of(const Span& span, Index count) {
    const auto bounded = [&](double t) {
        return static_cast<Index>(std::clamp(t, 0.0, static_cast<double>(count)));
    };
    return {bounded(std::ceil(span.begin.t)), bounded(std::floor(span.end.t) + 1)};
}

/// Throws InvalidArgument for what makes no sense.
void check_scene(const Domain& domain, std::span<const Body> bodies);
/// Without owners.
Scene place(const Domain& domain, std::span<const Body> bodies, unsigned periodic,
            const Control& control);
void fill_owners(Scene& scene, const Control& control);
double wall_fraction(const Scene& scene, const Cell& cell, const Cell& step, std::size_t body);
/// Along a unit vector.
double shadow_area(const Scene& scene, const PlacedBody& body, const Vector& direction);
/// The area of its cut, in two dimensions.
std::optional<double> enclosed_volume(const Scene& scene, const PlacedBody& body);
std::vector<Flaw> thin_parts(const Scene& scene, const PlacedBody& body, const Control& control);
BodyReport report_on(const Scene& scene, std::size_t body, const Control& control);

} // namespace quern::lbm::geometry
