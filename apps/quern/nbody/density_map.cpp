#include "nbody/density_map.hpp"

namespace quern::command {
namespace {

constexpr int map_side = DensityMap::side;

/// Those that are finite, of the rows from `first` to `end`.
std::vector<nbody::Vector> positions_between(const Tensor& positions, Index first, Index end,
                                             Index step) {
    const auto values = positions.slice(0, first, end, step).to_vector<double>();
    std::vector<nbody::Vector> points;
    for (std::size_t i = 0; i < values.size(); i += 3)
        if (std::isfinite(values[i] + values[i + 1] + values[i + 2]))
            points.push_back({values[i], values[i + 1], values[i + 2]});
    return points;
}

/// The middle and the half width of the stretch that holds nine tenths of the points.
template <class Coordinate>
std::array<double, 2> bulk_of(const std::vector<nbody::Vector>& points,
                              const Coordinate& coordinate) {
    if (points.empty()) return {};
    std::vector<double> values(points.size());
    std::ranges::transform(points, values.begin(), coordinate);
    std::ranges::sort(values);
    const double low = values[values.size() / 20];
    const double high = values[values.size() - 1 - values.size() / 20];
    return {(low + high) / 2, (high - low) / 2};
}

Projection plane_of_bulk(std::vector<nbody::Vector> points) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const double middle = bulk_of(points, [&](const auto& point) { return point[axis]; })[0];
        for (auto& point : points) point[axis] -= middle;
    }
    return Projection::fitted_to(points);
}

/// Calls `visit(cell, distance squared)` for the cells of a square about one.
template <class Visit> void for_cells_near(int cell, int reach, const Visit& visit) {
    const int row = cell / map_side;
    const int column = cell % map_side;
    for (int i = std::max(row - reach, 0); i <= std::min(row + reach, map_side - 1); ++i)
        for (int j = std::max(column - reach, 0); j <= std::min(column + reach, map_side - 1); ++j)
            visit(i * map_side + j, (i - row) * (i - row) + (j - column) * (j - column));
}

} // namespace

void DensityMap::fill(double at, const nbody::Bodies& bodies, const DensityMap* earlier) {
    const Index count = bodies.count();
    // An odd step, since generators may make bodies in pairs.
    const auto sample = positions_between(bodies.positions, 0, count, count / 40000 * 2 + 1);
    time = at;
    plane = earlier ? earlier->plane : plane_of_bulk(sample);
    half_width = 0;
    for (std::size_t axis = 0; axis < 2; ++axis) {
        const auto [middle, half] =
            bulk_of(sample, [&](const auto& point) { return plane.of(point)[axis]; });
        centre[axis] = middle;
        half_width = std::max({half_width, 1.4 * half, 1e-9 * std::abs(middle)});
    }
    if (!std::isnormal(half_width)) half_width = 1;
    if (earlier && half_width > 0.4 * earlier->half_width && half_width < 1.3 * earlier->half_width)
        half_width = earlier->half_width;

    counts = {};
    constexpr Index at_once = 1 << 16;
    for (Index first = 0; first < count; first += at_once) {
        const Index end = std::min(first + at_once, count);
        const auto masses = bodies.masses.slice(0, first, end).to_vector<double>();
        if (first == 0) mass = masses[0];
        if (std::ranges::count(masses, mass) != end - first) mass = 0;
        for (const auto& point : positions_between(bodies.positions, first, end, 1)) {
            const auto [u, v] = plane.of(point);
            const double column = (u - centre[0] + half_width) / cell_width();
            const double row = (v - centre[1] + half_width) / cell_width();
            if (column >= 0 && column < side && row >= 0 && row < side)
                ++counts[static_cast<int>(row) * side + static_cast<int>(column)];
        }
    }
}

DensityMap::Cells DensityMap::smoothed() const {
    constexpr float neighbours = 16;
    constexpr int furthest = 12;
    Cells smooth{};
    for (int cell = 0; cell < side * side; ++cell) {
        if (counts[cell] == 0) continue;
        int reach = 0;
        float near = 0;
        while (near < neighbours && reach < furthest) {
            near = 0;
            for_cells_near(cell, ++reach, [&](int other, int) { near += counts[other]; });
        }
        // A bell that ends at this radius. A jump in it would draw a false ridge.
        const double radius =
            std::clamp(0.9 * (2 * reach + 1) * std::sqrt(neighbours / near), 1.0, 2.0 * furthest);
        const auto weight = [&](int squared) {
            return std::pow(std::max(1 - squared / (radius * radius), 0.0), 2);
        };
        double sum = 0;
        for_cells_near(side * side / 2, static_cast<int>(radius),
                       [&](int, int squared) { sum += weight(squared); });
        for_cells_near(cell, static_cast<int>(radius), [&](int other, int squared) {
            smooth[other] += static_cast<float>(counts[cell] * weight(squared) / sum);
        });
    }
    return smooth;
}

} // namespace quern::command
