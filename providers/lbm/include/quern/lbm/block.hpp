// A block of cells with halos, on one device and in lattice units. `Simulation` is built on it.
#pragma once

#include <quern/invoke.hpp>
#include <quern/lbm/scheme.hpp>

namespace quern::lbm {

struct Fault {
    /// How many steps the block had finished when it was met.
    Index step = 0;
    /// The first in row-major order, among those of that step.
    Cell cell{};
};

/// The state of `lbm.block`. That takes `link_values` (n x 2: fraction and drive; its type is the
/// arithmetic's), `link_cells` (i64), `link_codes` (i32) and `solid` (u8, z x y x x; 0 is fluid).
/// Each member below is the step of its name. Its inputs are the arguments in order, with a cell as
/// three scalars and a region as six, x first. Tensors are on the block's device, in its type.
///
/// It starts at rest. Work is queued, and results repeat bit for bit however the steps are divided
/// among calls, regions and threads.
class Block {
public:
    /// On the device of `solid`. The links ascend by cell, then by direction.
    Block(const Scheme& scheme, const Tensor& solid, std::span<const Link> links, DType dtype,
          const CallOptions& options = defaults<CallOptions>());

    const Scheme& scheme() const { return scheme_; }
    const Device& device() const { return device_; }
    DType dtype() const { return dtype_; }
    Region whole() const { return {{}, cells_}; }

    /// Takes a step for each row of `scales`, which is steps x groups. It cannot be stopped.
    void advance(const Tensor& scales);

    /// z x y x x x 4: the density less 1, and the velocity, with half the force in it. They are of
    /// every `every`th cell on each axis, and 0 in solids.
    Tensor read(const Region& region, Index every = 1);
    /// z x y x x x directions: the populations before collision, and 0 in solids. `load` takes them
    /// back without a change of any bit, on any provider.
    Tensor save(const Region& region);
    void load(const Tensor& populations, const Cell& begin);

    /// groups x 6: the force that the fluid put on each group's walls and mirrors in the last step,
    /// and its torque about that group's row of `centres` (groups x 3; cell i is centred on i). A
    /// link gives c_i g*_i(x) - c_j g_j(x), at x + q c_i. All 0 until a step has followed `load`.
    Tensor loads(const Tensor& centres);
    /// Waits for the device. The step gives two i64: the step and the row-major cell, or -1 twice.
    std::optional<Fault> fault();

    // A step in parts, for a block that has neighbours: sweep regions that together hold each cell
    // once, exchange halos as soon as the cells beside them are swept, and finish.

    void sweep(const Region& region);
    /// z x y x x x k: the g* of swept cells, in the k directions that leave through `side`.
    /// 0 in solids.
    Tensor send(const Region& region, Index side);
    /// Gives those of a neighbour's `send` with the same `side` to the halo cells from `begin` on,
    /// which are at -1 or the extent on that side's axis, and perhaps on others.
    void receive(const Tensor& populations, const Cell& begin, Index side);
    /// Wraps the periodic sides, and applies the links. `scales` has an element for each group.
    void finish(const Tensor& scales);

private:
    Scheme scheme_;
    Cell cells_;
    DType dtype_;
    Device device_;
    StateHandle state_;
};

} // namespace quern::lbm
