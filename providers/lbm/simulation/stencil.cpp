#include "lbm/simulation/stencil.hpp"

#include <quern/lbm/vectors.hpp>

#include <map>
#include <numeric>

namespace quern::lbm::simulation {
namespace {

using CellWeights = std::map<Cell, double>;

/// In cells: how far a fit reaches, and how far from a fluid cell a point may be.
constexpr double fit_radius = 3;
constexpr double farthest_fluid = 1.75;

Vector offset_from(const Vector& point, const Cell& cell) {
    return {static_cast<double>(cell[0]) - point[0], static_cast<double>(cell[1]) - point[1],
            static_cast<double>(cell[2]) - point[2]};
}

Region cells_around(const Vector& point, std::size_t dimensions) {
    Region corners{{}, {1, 1, 1}};
    for (std::size_t axis = 0; axis < dimensions; ++axis) {
        corners.begin[axis] = static_cast<Index>(std::floor(point[axis]));
        corners.end[axis] = corners.begin[axis] + 2;
    }
    return corners;
}

/// None if a corner that counts is not fluid.
CellWeights multilinear(const Scene& scene, const Vector& point) {
    CellWeights weights;
    bool is_whole = true;
    for_each_cell(cells_around(point, scene.dimensions()), [&](const Cell& cell) {
        double weight = 1;
        for (const double offset : offset_from(point, cell)) weight *= 1 - std::abs(offset);
        if (scene.is_fluid(cell))
            weights[cell] = weight;
        else if (weight > 1e-9)
            is_whole = false;
    });
    return is_whole ? weights : CellWeights{};
}

/// Those that the nearest is joined to, which leaves out the far side of a thin wall.
std::vector<Cell> fluid_near(const Scene& scene, const Vector& point) {
    const auto distance = [&](const Cell& cell) { return norm(offset_from(point, cell)); };
    std::vector<Cell> cells;
    for_each_cell(widened(cells_around(point, scene.dimensions()), 1, scene.dimensions()),
                  [&](const Cell& cell) {
                      const double best = cells.empty() ? farthest_fluid : distance(cells[0]);
                      if (distance(cell) < best && scene.is_fluid(cell)) cells = {cell};
                  });
    for (std::size_t k = 0; k < cells.size(); ++k)
        for (std::size_t side = 0; side < 2 * scene.dimensions(); ++side) {
            auto next = cells[k];
            next[side / 2] += side % 2 == 0 ? -1 : 1;
            if (distance(next) < fit_radius && scene.is_fluid(next) &&
                std::ranges::find(cells, next) == cells.end())
                cells.push_back(next);
        }
    return cells;
}

/// A polynomial's values in the cells, and last at the point.
using Polynomial = std::vector<double>;

std::vector<Polynomial> monomials(const std::vector<Cell>& cells, const Vector& point, int degree) {
    std::vector<Polynomial> all{Polynomial(cells.size() + 1, 1.)};
    const auto add = [&](const auto& term) {
        auto& values = all.emplace_back(cells.size() + 1);
        for (std::size_t k = 0; k < cells.size(); ++k)
            values[k] = term(offset_from(point, cells[k]));
    };
    for (std::size_t a = 0; a < 3 && degree >= 1; ++a) add([&](const Vector& x) { return x[a]; });
    for (std::size_t a = 0; a < 3 && degree >= 2; ++a)
        for (std::size_t b = a; b < 3; ++b) add([&](const Vector& x) { return x[a] * x[b]; });
    for (std::size_t a = 0; a < 3 && degree >= 3; ++a)
        for (std::size_t b = a; b < 3; ++b)
            for (std::size_t c = b; c < 3; ++c)
                add([&](const Vector& x) { return x[a] * x[b] * x[c]; });
    return all;
}

/// Weighted least squares by Gram and Schmidt, without the terms that these cells cannot tell
/// apart.
std::vector<double> fitted(const std::vector<Cell>& cells, const Vector& point, int degree) {
    std::vector<double> trust(cells.size());
    std::ranges::transform(cells, trust.begin(), [&](const Cell& cell) {
        const auto offset = offset_from(point, cell);
        return std::pow(1 - dot(offset, offset) / (fit_radius * fit_radius), 2);
    });
    const auto inner = [&](const Polynomial& a, const Polynomial& b) {
        double sum = 0;
        for (std::size_t k = 0; k < trust.size(); ++k) sum += trust[k] * a[k] * b[k];
        return sum;
    };
    std::vector<double> weights(cells.size());
    std::vector<Polynomial> basis;
    for (auto& term : monomials(cells, point, degree)) {
        const double before = inner(term, term);
        for (const auto& earlier : basis) {
            const double share = inner(term, earlier) / inner(earlier, earlier);
            for (std::size_t k = 0; k < term.size(); ++k) term[k] -= share * earlier[k];
        }
        const double square = inner(term, term);
        if (square <= 1e-12 * before) continue;
        for (std::size_t k = 0; k < weights.size(); ++k)
            weights[k] += trust[k] * term[k] * term.back() / square;
        basis.push_back(std::move(term));
    }
    return weights;
}

/// Of the highest degree that does not blow up the cells' own errors.
CellWeights extrapolating(const Scene& scene, const Vector& point) {
    const auto cells = fluid_near(scene, point);
    for (int degree = 3; degree >= 0 && !cells.empty(); --degree) {
        const auto fit = fitted(cells, point, degree);
        const auto add_size = [](double sum, double weight) { return sum + std::abs(weight); };
        if (std::accumulate(fit.begin(), fit.end(), 0., add_size) > 8) continue;
        CellWeights weights;
        for (std::size_t k = 0; k < cells.size(); ++k) weights[cells[k]] = fit[k];
        return weights;
    }
    return {};
}

Region bounds_of(const CellWeights& weights) {
    Region bounds{weights.begin()->first, weights.begin()->first};
    for (const auto& [cell, weight] : weights)
        for (std::size_t axis = 0; axis < 3; ++axis) {
            bounds.begin[axis] = std::min(bounds.begin[axis], cell[axis]);
            bounds.end[axis] = std::max(bounds.end[axis], cell[axis] + 1);
        }
    return bounds;
}

} // namespace

Stencil::Stencil(const Scene& scene, const Vector& position, std::string_view name) {
    const auto point = scene.lattice_position(position);
    for (std::size_t axis = 0; axis < scene.dimensions(); ++axis) {
        const auto half = static_cast<double>(scene.domain().cells[axis]) / 2;
        if (!(std::abs(point[axis] + 0.5 - half) <= half + 1e-6))
            throw InvalidArgument("{} at {} is outside the domain", name, scene.place(position));
    }
    auto weights = multilinear(scene, point);
    if (weights.empty()) weights = extrapolating(scene, point);
    if (weights.empty())
        throw InvalidArgument("{} at {} is inside a solid: move it into the fluid or onto the wall",
                              name, scene.place(position));
    for (const auto& piece : scene.pieces(bounds_of(weights))) {
        auto& part = parts_.emplace_back(Part{piece.region, {}});
        for_each_cell(piece.region, [&](const Cell& cell) {
            const auto found = weights.find(moved(cell, piece.shift));
            part.weights.push_back(found == weights.end() ? 0 : found->second);
        });
    }
}

void Stencil::read(Block& block, std::vector<Tensor>& reads) const {
    for (const auto& part : parts_) reads.push_back(block.read(part.region));
}

Reading Stencil::reading(const Setup& setup, std::span<const Tensor>& reads) const {
    std::array<double, moments> sums{};
    for (const auto& part : parts_) {
        const auto values = values_of(reads.front());
        reads = reads.subspan(1);
        for (std::size_t k = 0; k < values.size(); ++k)
            sums[k % moments] += part.weights[k / moments] * values[k];
    }
    return {scaled({sums[1], sums[2], sums[3]}, setup.speed_unit()),
            setup.base_pressure + sums[0] * setup.pressure_unit()};
}

} // namespace quern::lbm::simulation
