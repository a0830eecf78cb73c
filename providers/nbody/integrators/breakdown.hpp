// Finds out why an adaptive integrator's steps have become short, and says so where it cannot go
// on.
#pragma once

#include "nbody/integrators/forces.hpp"

namespace quern::nbody::integrators {

/// The body that asks for the shortest step. Nothing here is called in the usual step: it brings
/// the bodies to the host.
struct Suspect {
    const Forces& forces;
    std::string_view integrator;
    double time;
    Index body;
    const Tensor& positions;
    const Tensor& velocities;
    /// What the positions lack, or null.
    const Tensor* remainders = nullptr;

    /// Throws ComputationFailed if it is nearer to a body that pulls it than `resolution` times
    /// its coordinates, or passes one within about a thousand steps of `shortest_step`.
    void require_apart(double resolution, double shortest_step) const;
    [[noreturn]] void refuse_stall() const;
    [[noreturn]] void refuse_overflow() const;
};

} // namespace quern::nbody::integrators
