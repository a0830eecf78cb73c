#include "lbm/geometry/triangles.hpp"

namespace quern::lbm::geometry {
namespace {

/// The exact sign of a x b in the plane. A tie is broken by moving the origin by (e, e²).
int side_of(const Vector& a, const Vector& b) {
    const double first = a[0] * b[1];
    const double second = a[1] * b[0];
    double lead = first - second;
    if (lead == 0) lead = std::fma(a[0], b[1], -first) - std::fma(a[1], b[0], -second);
    if (lead == 0) lead = a[1] - b[1];
    if (lead == 0) lead = b[0] - a[0];
    return static_cast<int>(lead > 0) - static_cast<int>(lead < 0);
}

Bounds bounds_around(std::span<const Vector> points) {
    Bounds bounds;
    for (const auto& point : points) bounds.add(point);
    return bounds;
}

double breadth_of(const Bounds& bounds) {
    const auto [x, y, z] = bounds.extent();
    return std::max(std::min(x, y), std::min(std::max(x, y), z));
}

/// The least breadth, of 2 cells or more, for which the faces make a bearable number of pieces.
double breadth_of_pieces(const Surface& surface) {
    const auto count = static_cast<double>(surface.faces.size());
    for (double breadth = 2;; breadth *= 2) {
        double pieces = 0;
        for (std::size_t face = 0; face < surface.faces.size(); ++face) {
            const auto corners = surface.triangle(face);
            const auto bounds = bounds_around(corners);
            if (breadth_of(bounds) > breadth)
                pieces += (bounds.longest() + norm(area_vector(corners)) / breadth) / breadth;
        }
        if (pieces <= std::min(32 * count, count + 1e6)) return breadth;
    }
}

void enter_pieces(std::span<const Vector> polygon, std::size_t face, double breadth,
                  std::vector<BoxTree::Entry>& entries) {
    const auto bounds = bounds_around(polygon);
    if (breadth_of(bounds) <= breadth) return entries.push_back(BoxTree::entry(bounds, face));
    const std::size_t axis = bounds.longest_axis();
    const double cut = bounds.middle()[axis];
    std::array<std::vector<Vector>, 2> halves;
    Vector before = polygon.back();
    for (const auto& point : polygon) {
        if ((before[axis] > cut) != (point[axis] > cut)) {
            const double share = (cut - before[axis]) / (point[axis] - before[axis]);
            for (auto& half : halves) half.push_back(Line{before, minus(point, before)}.at(share));
        }
        halves[point[axis] > cut ? 1 : 0].push_back(point);
        before = point;
    }
    for (const auto& half : halves) enter_pieces(half, face, breadth, entries);
}

} // namespace

std::optional<Piercing> pierce(const Line& line, const Triangle& corners) {
    const auto z = static_cast<std::size_t>(
        std::ranges::max_element(line.along, {}, [](double value) { return std::abs(value); }) -
        line.along.begin());
    const std::size_t x = (z + 1) % 3;
    const std::size_t y = (z + 2) % 3;
    Triangle seen{};
    for (std::size_t k = 0; k < 3; ++k) {
        const auto corner = minus(corners[k], line.from);
        const double t = corner[z] / line.along[z];
        seen[k] = {corner[x] - t * line.along[x], corner[y] - t * line.along[y], t};
    }
    const auto& [a, b, c] = seen;
    const int turn = side_of(a, b);
    if (turn == 0 || side_of(b, c) != turn || side_of(c, a) != turn) return {};
    const Vector weights{cross(b, c)[2], cross(c, a)[2], cross(a, b)[2]};
    const double sum = weights[0] + weights[1] + weights[2];
    if (sum == 0) return Piercing{(a[2] + b[2] + c[2]) / 3, turn};
    return Piercing{a[2] + (weights[1] * (b[2] - a[2]) + weights[2] * (c[2] - a[2])) / sum, turn};
}

Span span_touching(const Line& line, const Triangle& corners) {
    const auto normal = normalised(area_vector(corners));
    if (normal == Vector{}) return {{endless}, {-endless}};
    Span span;
    span.keep_within(line, bounds_around(corners), touch);
    span.keep_between({minus(line.from, corners[0]), line.along}, normal, -touch, touch);
    for (std::size_t k = 0; k < 3 && !span.is_empty(); ++k) {
        const auto inwards = normalised(cross(normal, minus(corners[(k + 1) % 3], corners[k])));
        span.keep_between({minus(line.from, corners[k]), line.along}, inwards, -touch, endless);
    }
    return span;
}

BoxTree tree_of(const Surface& surface, const Control& control) {
    const double breadth = breadth_of_pieces(surface);
    std::vector<BoxTree::Entry> entries;
    entries.reserve(surface.faces.size());
    for (std::size_t face = 0; face < surface.faces.size(); ++face)
        enter_pieces(surface.triangle(face), face, breadth, entries);
    return BoxTree(std::move(entries), control);
}

} // namespace quern::lbm::geometry
