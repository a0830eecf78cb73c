// What lies next to a cell.
#pragma once

#include <quern/lbm/flow.hpp>
#include <quern/lbm/voxels.hpp>

namespace quern::lbm {

struct Neighbour {
    /// Wrapped on periodic axes. On those of `outside` it has the first cell's coordinate.
    Cell cell{};
    /// What is left of the step then.
    Cell step{};
    /// A bit for each axis on which the step leaves the domain.
    unsigned outside = 0;
    /// The body that fills `cell`.
    std::optional<std::size_t> body{};
};

class Surroundings {
public:
    Surroundings(const Flow& flow, const Voxels& voxels)
        : domain_(flow.domain), periodic_(flow.periodic_axes()), owners_(voxels.owners()) {}

    bool is_fluid(const Cell& cell) const { return owner(cell) == 0; }

    std::vector<Cell> fluid_on(std::size_t side) const {
        auto layer = domain_.whole();
        const auto axis = side / 2;
        layer.begin[axis] = side % 2 == 0 ? 0 : layer.end[axis] - 1;
        layer.end[axis] = layer.begin[axis] + 1;
        std::vector<Cell> cells;
        for (Index z = layer.begin[2]; z < layer.end[2]; ++z)
            for (Index y = layer.begin[1]; y < layer.end[1]; ++y)
                for (Index x = layer.begin[0]; x < layer.end[0]; ++x)
                    if (is_fluid({x, y, z})) cells.push_back({x, y, z});
        return cells;
    }

    Neighbour of(const Cell& cell, const Cell& step) const {
        Neighbour found{cell, step};
        for (std::size_t axis = 0; axis < 3; ++axis) {
            const Index count = domain_.cells[axis];
            const Index next = cell[axis] + step[axis];
            if (next >= 0 && next < count) {
                found.cell[axis] = next;
            } else if ((periodic_ >> axis & 1U) != 0) {
                found.cell[axis] = (next + count) % count;
            } else {
                found.outside |= 1U << axis;
                found.step[axis] = 0;
            }
        }
        if (!is_fluid(found.cell)) found.body = owner(found.cell) - 1;
        return found;
    }

    /// The side that a step crosses, where it leaves on that axis.
    static std::size_t side(const Cell& step, std::size_t axis) {
        return 2 * axis + (step[axis] > 0 ? 1 : 0);
    }

private:
    std::size_t owner(const Cell& cell) const {
        return owners_[static_cast<std::size_t>(domain_.index(cell))];
    }

    Domain domain_;
    unsigned periodic_;
    std::span<const std::uint8_t> owners_;
};

} // namespace quern::lbm
