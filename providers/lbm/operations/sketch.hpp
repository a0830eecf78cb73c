// Small blocks in lattice units, for the conformance cases and the tests.
#pragma once

#include <quern/lbm/block_checks.hpp>
#include <quern/lbm/vectors.hpp>

#include <functional>

namespace quern::lbm {

/// What a block is made from.
struct BlockParts {
    Scheme scheme{};
    Cell cells{};
    std::vector<std::uint8_t> solid{};
    std::vector<Link> links{};

    /// A region of it, with halos where it is cut.
    BlockParts cut(const Region& region) const {
        const BlockGrid whole{cells};
        BlockParts part{scheme, {region.extent(0), region.extent(1), region.extent(2)}};
        for (std::size_t axis = 0; axis < 3; ++axis)
            if (part.cells[axis] < cells[axis]) part.scheme.periodic &= ~(1U << axis);
        for (Index k = 0; k < region.size(); ++k) {
            auto cell = BlockGrid{part.cells}.cell(k);
            for (std::size_t axis = 0; axis < 3; ++axis) cell[axis] += region.begin[axis];
            part.solid.push_back(solid[whole.position(cell)]);
            for (auto link :
                 std::ranges::equal_range(links, whole.position(cell), {}, &Link::cell)) {
                link.cell = k;
                part.links.push_back(link);
            }
        }
        return part;
    }
};

/// Cell i is centred on i. The groups are the six sides, then the bodies.
struct Sketch {
    struct Side {
        Rule rule = Rule::wall;
        double fraction = 0.5;
        Vector velocity{};
        /// An opening's density, less 1.
        double excess = 0;
    };
    struct Obstacle {
        std::function<bool(const Vector&)> holds;
        std::function<Vector(const Vector&)> velocity = [](const Vector&) { return Vector{}; };
    };

    Scheme scheme{};
    Cell cells{};
    std::array<Side, side_count> sides{};
    std::vector<Obstacle> bodies{};

    static Vector point(const Cell& cell) {
        return {static_cast<double>(cell[0]), static_cast<double>(cell[1]),
                static_cast<double>(cell[2])};
    }
    static Obstacle ball(const Vector& centre, double radius, const Vector& spin = {}) {
        return {[=](const Vector& x) { return norm(minus(x, centre)) < radius; },
                [=](const Vector& x) { return cross(spin, minus(x, centre)); }};
    }

    BlockParts parts() const {
        BlockParts made{scheme, cells};
        made.scheme.groups = static_cast<Index>(side_count + bodies.size());
        const VelocitySet set(scheme.lattice);
        for (Index k = 0; k < element_count(cells); ++k)
            made.solid.push_back(owner(grid().cell(k)));
        for (Index k = 0; k < element_count(cells); ++k) {
            const auto x = grid().cell(k);
            const auto is_cut = [&](std::size_t j) {
                const auto source = grid().source(x, set[j]);
                return grid().outside(source) != 0 || made.solid[grid().position(source)] != 0;
            };
            for (std::uint8_t j = 1; j < set.size() && made.solid[k] == 0; ++j) {
                if (!is_cut(j)) continue;
                auto& link = made.links.emplace_back(link_of(x, set[j]));
                link.cell = k;
                link.direction = j;
                if (link.rule == Rule::wall && is_cut(VelocitySet::opposite(j)))
                    link.fraction = std::max(link.fraction, 0.5);
            }
        }
        return made;
    }

private:
    BlockGrid grid() const { return {cells, scheme.periodic}; }
    std::uint8_t owner(const Cell& cell) const {
        for (std::size_t k = 0; k < bodies.size(); ++k)
            if (bodies[k].holds(point(cell))) return static_cast<std::uint8_t>(k + 1);
        return 0;
    }

    /// In a corner, a wall goes before an opening, and that before a mirror. The drives of two
    /// walls add up, so that one which slides makes no mass there.
    Link link_of(const Cell& x, const Cell& step) const {
        const auto source = grid().source(x, step);
        const auto axes = static_cast<std::uint8_t>(grid().outside(source));
        if (axes == 0) return link_to_body(source, point(step));
        constexpr std::array ranks{2, 0, 1};
        const auto rank = [&](int side) { return ranks[static_cast<int>(sides[side].rule)]; };
        int chosen = -1;
        double push = 0;
        for (int axis = 0; axis < 3; ++axis) {
            if ((axes >> axis & 1) == 0) continue;
            const int side = 2 * axis + (step[axis] < 0 ? 1 : 0);
            if (chosen < 0 || rank(side) > rank(chosen)) chosen = side;
            push += dot(sides[side].velocity, point(step));
        }
        const auto& side = sides[chosen];
        const auto group = static_cast<std::uint16_t>(chosen);
        if (side.rule != Rule::wall && owner(grid().source(x, step, axes)) != 0)
            return {.group = group};
        const double drive = side.rule == Rule::wall ? push : side.excess;
        return {0, 0, side.rule, axes, group, side.fraction, drive};
    }

    Link link_to_body(const Cell& source, const Vector& step) const {
        const std::size_t index = owner(source) - 1;
        const auto at = [&](double depth) { return plus(point(source), scaled(step, depth)); };
        double depth = 0;
        for (int digit = 1; digit <= 40; ++digit)
            if (const double deeper = depth + std::ldexp(1, -digit);
                bodies[index].holds(at(deeper)))
                depth = deeper;
        return {.group = static_cast<std::uint16_t>(side_count + index),
                .fraction = 1 - depth,
                .drive = dot(bodies[index].velocity(at(depth)), step)};
    }
};

} // namespace quern::lbm
