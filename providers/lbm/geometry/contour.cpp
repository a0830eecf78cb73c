#include "lbm/geometry/contour.hpp"

#include "lbm/geometry/shape.hpp"

namespace quern::lbm::geometry {
namespace {

/// The pixels' centres, from the bottom up, within two rings that both lie on the border: the inner
/// one repeats the pixels beside it, and the outer one is empty.
class Nodes {
public:
    explicit Nodes(const Mask& mask) : mask_(mask) {}

    double cover(const Cell& node) const {
        const auto [x, y, z] = node;
        if (x < -1 || x > mask_.columns || y < -1 || y > mask_.rows) return 0;
        const Index row = mask_.rows - 1 - std::clamp<Index>(y, 0, mask_.rows - 1);
        return (*mask_.cover)[row * mask_.columns + std::clamp<Index>(x, 0, mask_.columns - 1)];
    }

    Vector wall_between(Cell a, Cell b) const {
        if (b < a) std::swap(a, b);
        const double share = (0.5 - cover(a)) / (cover(b) - cover(a));
        const auto along = [&](std::size_t axis, Index count) {
            const auto place = [&](Index k) {
                return std::clamp(static_cast<double>(k) + 0.5, 0.0, static_cast<double>(count));
            };
            return std::lerp(place(a[axis]), place(b[axis]), share) * mask_.pixel;
        };
        return {along(0, mask_.columns), along(1, mask_.rows), 0};
    }

private:
    const Mask& mask_;
};

/// The inside is to the left of each edge.
void march(const Nodes& nodes, Index x, Index y, Contour& contour) {
    const std::array<Cell, 4> corners{{{x, y}, {x + 1, y}, {x + 1, y + 1}, {x, y + 1}}};
    std::array<bool, 4> is_in{};
    double sum = 0;
    for (std::size_t k = 0; k < 4; ++k) {
        const double cover = nodes.cover(corners[k]);
        is_in[k] = cover > 0.5;
        sum += cover;
    }
    // At a saddle, the middle tells whether the two inner corners are joined.
    const std::size_t turn = sum >= 2 ? 1 : 3;
    for (std::size_t out = 0; out < 4; ++out) {
        if (!is_in[out] || is_in[(out + 1) % 4]) continue;
        std::size_t in = out;
        while (is_in[in] || !is_in[(in + 1) % 4]) in = (in + turn) % 4;
        const auto from = nodes.wall_between(corners[out], corners[(out + 1) % 4]);
        const auto to = nodes.wall_between(corners[in], corners[(in + 1) % 4]);
        if (from != to) contour.push_back({from, to});
    }
}

} // namespace

Contour contour_of(const Outline& outline) {
    Contour contour;
    auto before = outline.points.back();
    for (const auto& point : outline.points) {
        if (point != before) contour.push_back({{{before[0], before[1]}, {point[0], point[1]}}});
        before = point;
    }
    return contour;
}

Contour contour_of(const Mask& mask) {
    const Nodes nodes(mask);
    Contour contour;
    for (Index y = -2; y <= mask.rows; ++y)
        for (Index x = -2; x <= mask.columns; ++x) march(nodes, x, y, contour);
    return contour;
}

} // namespace quern::lbm::geometry
