#include "lbm/geometry/scene.hpp"

namespace quern::lbm::geometry {
namespace {

/// In cells. Farther out, rounding would exceed `touch`.
constexpr double farthest = 1e9;
constexpr double most_cells = 1e13;
constexpr std::size_t most_triangles = 100'000'000;
constexpr Index most_pixels = Index{1} << 28;

class BodyCheck {
public:
    BodyCheck(const Body& body, const Domain& domain)
        : body_(body), cells_per_unit_(body.scale / domain.spacing) {
        if (!(body.scale > 0 && std::isfinite(body.scale)))
            refuse(message("its scale must be positive and finite, not {}", body.scale));
        require_finite(body.rotation, "rotation");
        require_finite(body.position, "position");
        require_finite(body.velocity, "velocity");
        require_finite(body.spin, "spin");
        if (norm(minus(body.position, domain.origin)) > farthest * domain.spacing)
            refuse(message("its position is more than {} cells from the domain", farthest));
        if (body.reference_area &&
            !(*body.reference_area > 0 && std::isfinite(*body.reference_area)))
            refuse(message("its reference area must be positive and finite, not {}",
                           *body.reference_area));
    }

    void operator()(const Box& box) const {
        for (const double size : box.size) require_length(size, "size");
    }
    void operator()(const Sphere& sphere) const { require_size(sphere.diameter, "diameter"); }
    void operator()(const Cylinder& cylinder) const {
        require_size(cylinder.diameter, "diameter");
        require_length(cylinder.length, "length");
        if (cylinder.axis > 2) refuse(message("its axis must be 0, 1 or 2, not {}", cylinder.axis));
    }
    void operator()(const Mesh& mesh) const {
        if (!mesh.triangles || mesh.triangles->empty()) refuse("it has no triangles");
        const auto& triangles = *mesh.triangles;
        if (triangles.size() > most_triangles)
            refuse(message("it has {} triangles, and at most {} are taken", triangles.size(),
                           most_triangles));
        for (std::size_t k = 0; k < triangles.size(); ++k)
            for (const auto& corner : triangles[k]) require_near(corner, "triangle", k);
        const auto has_area = [](const std::array<Vector, 3>& c) {
            return cross(minus(c[1], c[0]), minus(c[2], c[0])) != Vector{};
        };
        if (std::ranges::none_of(triangles, has_area)) refuse("none of its triangles has an area");
    }
    void operator()(const Outline& outline) const {
        const auto& points = outline.points;
        if (points.size() < 3)
            refuse(message("its outline needs at least 3 points, not {}", points.size()));
        for (std::size_t k = 0; k < points.size(); ++k)
            require_near({points[k][0], points[k][1], 0}, "point", k);
        if (std::ranges::count(points, points[0]) == std::ssize(points))
            refuse("all points of its outline are the same");
        require_length(outline.depth, "depth");
    }
    void operator()(const Mask& mask) const {
        const Index count = mask.cover ? std::ssize(*mask.cover) : 0;
        if (count == 0) refuse("its mask has no pixels");
        if (mask.columns < 1 || count % mask.columns != 0 || count / mask.columns != mask.rows)
            refuse(message("its mask of {} x {} pixels has {} values", mask.columns, mask.rows,
                           count));
        if (count > most_pixels)
            refuse(message("its mask has {} pixels, and at most {} are taken", count, most_pixels));
        require_size(mask.pixel, "pixel size");
        require_size(mask.pixel * static_cast<double>(std::max(mask.columns, mask.rows)), "size");
        require_length(mask.depth, "depth");
        if (!std::ranges::all_of(*mask.cover, [](float value) { return std::isfinite(value); }))
            refuse("its mask has a pixel that is not finite");
        if (std::ranges::max(*mask.cover) <= 0.5F)
            refuse("no pixel of its mask is inside: what is dark is inside, unless it is inverted");
    }

private:
    [[noreturn]] void refuse(const std::string& why) const {
        throw InvalidArgument("body '{}': {}", body_.name, why);
    }
    void require_finite(const Vector& vector, std::string_view name) const {
        if (!std::ranges::all_of(vector, [](double value) { return std::isfinite(value); }))
            refuse(message("its {} must be finite, not [{}]", name, join(vector)));
    }
    void require_size(double size, std::string_view name) const {
        if (!(size > 0 && std::isfinite(size)))
            refuse(message("its {} must be positive and finite, not {}", name, size));
        if (size * cells_per_unit_ > farthest)
            refuse(message("its {} of {} is more than {} cells: check its unit", name, size,
                           farthest));
    }
    void require_length(double length, std::string_view name) const {
        if (!(length > 0)) refuse(message("its {} must be positive, not {}", name, length));
        if (length != endless) require_size(length, name);
    }
    void require_near(const Vector& point, std::string_view part, std::size_t index) const {
        for (const double value : point)
            if (!(std::abs(value) * cells_per_unit_ <= farthest))
                refuse(message("its {} {} has the coordinate {}, but must be within {} cells of "
                               "its origin",
                               part, index + 1, value, farthest));
    }

    const Body& body_;
    double cells_per_unit_;
};

} // namespace

void check_scene(const Domain& domain, std::span<const Body> bodies) {
    if (domain.dimensions != 2 && domain.dimensions != 3)
        throw InvalidArgument("a domain has 2 or 3 dimensions, not {}", domain.dimensions);
    const auto [x, y, z] = point_of(domain.cells);
    if (std::min({x, y, z}) < 1 || x * y * z > most_cells || (domain.dimensions == 2 && z != 1))
        throw InvalidArgument("a domain of {} dimensions cannot have {} cells", domain.dimensions,
                              join(domain.cells, " x "));
    if (!(domain.spacing > 0) || !std::isfinite(domain.spacing + norm(domain.origin)))
        throw InvalidArgument("a domain needs a positive spacing and a finite origin, not {} and "
                              "[{}]",
                              domain.spacing, join(domain.origin));
    if (bodies.size() > most_bodies)
        throw InvalidArgument("body '{}' is one too many: there are {}, and at most {} are taken. "
                              "Join some in one mesh or mask",
                              bodies[most_bodies].name, bodies.size(), most_bodies);
    for (const auto& body : bodies) std::visit(BodyCheck(body, domain), body.form);
}

} // namespace quern::lbm::geometry
