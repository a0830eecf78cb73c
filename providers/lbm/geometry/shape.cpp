#include "lbm/geometry/shape.hpp"

#include <numbers>

namespace quern::lbm::geometry {
namespace {

/// Exact at right angles, where an endless body must stay parallel to the grid.
std::array<double, 2> cosine_and_sine(double degrees) {
    int quarters = 0;
    const double rest = std::remquo(degrees, 90.0, &quarters) * std::numbers::pi / 180;
    std::array<double, 2> turn{std::cos(rest), std::sin(rest)};
    for (int k = 0; k < (quarters % 4 + 4) % 4; ++k) turn = {-turn[1], turn[0]};
    return turn;
}

} // namespace

void unite(Spans& spans) {
    if (spans.size() < 2) return;
    std::ranges::sort(spans, [](const Span& a, const Span& b) { return a.begin.t < b.begin.t; });
    std::size_t last = 0;
    for (std::size_t k = 1; k < spans.size(); ++k) {
        if (spans[k].begin.t > spans[last].end.t + touch)
            spans[++last] = spans[k];
        else if (spans[k].end.t > spans[last].end.t)
            spans[last].end = spans[k].end;
    }
    spans.resize(last + 1);
}

Placement::Placement(const Body& body, double spacing)
    : scale_(body.scale / spacing), axes_{unit_vector(0), unit_vector(1), unit_vector(2)} {
    for (std::size_t about = 0; about < 3; ++about) {
        const auto [cosine, sine] = cosine_and_sine(body.rotation[about]);
        for (auto& axis : axes_) {
            auto& u = axis[(about + 1) % 3];
            auto& v = axis[(about + 2) % 3];
            const double turned_u = cosine * u - sine * v;
            v = sine * u + cosine * v;
            u = turned_u;
        }
    }
}

Vector Placement::reach(std::size_t index, double length) const {
    Vector reach{};
    for (std::size_t axis = 0; axis < 3; ++axis)
        if (axes_[index][axis] != 0) reach[axis] = std::abs(axes_[index][axis]) * length;
    return reach;
}

} // namespace quern::lbm::geometry
