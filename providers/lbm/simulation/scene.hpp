// What stays the same throughout a simulation, and ways through its cells.
#pragma once

#include <quern/lbm/block.hpp>
#include <quern/lbm/simulation.hpp>

namespace quern::lbm::simulation {

/// What `Block::read` gives for each cell: the density less 1, and three velocities.
inline constexpr Index moments = 4;

/// A part of a region that may reach beyond the domain, and where in the domain it lies.
struct Piece {
    Region region;
    Cell shift;
};

struct Scene {
    Flow flow;
    Setup setup;
    Voxels voxels;
    Device device;
    DType dtype;

    const Domain& domain() const { return flow.domain; }
    std::size_t dimensions() const { return flow.domain.dimensions; }
    Index directions() const {
        return static_cast<Index>(VelocitySet(setup.scheme.lattice).size());
    }
    Device host() const;
    /// The first of these values, in the simulation's type.
    Tensor on_device(const std::vector<double>& values, const Shape& shape) const;
    double time_at(Index step) const { return static_cast<double>(step) * setup.dt; }

    /// Across periodic sides. None for a cell beyond another side.
    std::optional<Cell> wrapped(Cell cell) const;
    bool is_fluid(const Cell& cell) const;
    /// What of the region is in the domain or its periodic images.
    std::vector<Piece> pieces(const Region& region) const;
    /// In cells, with cell i centred on i.
    Vector lattice_position(const Vector& position) const;
    /// Such as "(0.2, 0.41) m".
    std::string place(const Vector& position) const;
};

template <class Visit> void for_each_cell(const Region& region, const Visit& visit) {
    for (Index z = region.begin[2]; z < region.end[2]; ++z)
        for (Index y = region.begin[1]; y < region.end[1]; ++y)
            for (Index x = region.begin[0]; x < region.end[0]; ++x) visit(Cell{x, y, z});
}

inline Index index_in(const Region& region, const Cell& cell) {
    return ((cell[2] - region.begin[2]) * region.extent(1) + cell[1] - region.begin[1]) *
               region.extent(0) +
           cell[0] - region.begin[0];
}

inline Cell moved(const Cell& cell, const Cell& by) {
    return {cell[0] + by[0], cell[1] + by[1], cell[2] + by[2]};
}

inline Shape shape_of(const Region& region, Index components) {
    return {region.extent(2), region.extent(1), region.extent(0), components};
}

/// The same region with a margin on each of the first `dimensions` axes.
Region widened(Region region, Index margin, std::size_t dimensions);

/// Boxes of at most `most` cells that hold, in order, the row-major cells from `first` to `last`.
std::vector<Region> slabs(const Domain& domain, Index first, Index last, Index most);

/// Appends the elements of an f32 or f64 tensor, in row-major order. It waits for the device.
void append_values(const Tensor& tensor, std::vector<double>& values);
std::vector<double> values_of(const Tensor& tensor);

} // namespace quern::lbm::simulation
