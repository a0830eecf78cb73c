// From a flow in SI units to the lattice that computes it.
#pragma once

#include <quern/lbm/flow.hpp>
#include <quern/lbm/voxels.hpp>

namespace quern::lbm {

/// The groups of links: the six sides, then the bodies.
inline Index group_of_body(std::size_t body) { return static_cast<Index>(side_count + body); }

/// What was chosen for a flow. It takes no memory for cells.
struct Setup {
    Scheme scheme{};
    /// The metres in a cell, the seconds in a step, and the fluid's kg/m³.
    double dx = 1;
    double dt = 1;
    double density = 1;
    /// The Pa that the lattice's density of 1 stands for: the mean of the outlets that are not
    /// modulated. Loads are counted from it.
    double base_pressure = 0;
    /// Of the reference speed, and of the highest that is expected.
    double mach = 0;
    double peak_mach = 0;
    Index ramp_steps = 0;
    /// Why the run may be unstable or inexact, each with what to change.
    std::vector<std::string> warnings{};

    double relaxation_time() const { return 3 * scheme.viscosity + 0.5; }
    /// The m/s, Pa and N in a lattice unit of speed, of density above 1, and of force. In two
    /// dimensions a force is per metre of depth.
    double speed_unit() const { return dx / dt; }
    double pressure_unit() const { return density * speed_unit() * speed_unit() / 3; }
    double force_unit() const {
        return 3 * pressure_unit() * dx * (scheme.lattice == Lattice::d2q9 ? 1 : dx);
    }
};

/// Throws InvalidArgument for a flow that makes no sense.
Setup set_up(const Flow& flow);

/// About what a simulation of it takes on its device.
double bytes_needed(const Flow& flow, const Setup& setup, DType dtype);

/// In the order that a Block takes them.
std::vector<Link> links_of(const Flow& flow, const Setup& setup, const Voxels& voxels,
                           const Control& control = {});

/// The scale of a group's drives in the step that follows `step` finished ones.
double scale_of(const Flow& flow, const Setup& setup, Index group, Index step);

} // namespace quern::lbm
