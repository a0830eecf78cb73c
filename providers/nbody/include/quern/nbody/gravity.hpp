// Forces, potentials and what they conserve.
#pragma once

#include <quern/nbody/bodies.hpp>

namespace quern::nbody {

/// Each body's acceleration, n x 3, by direct summation.
Tensor accelerations(const Tensor& positions, const Tensor& masses, const Gravity& gravity = {},
                     const CallOptions& options = defaults<CallOptions>());

/// The potential at each body from all the others, per unit mass.
Tensor potentials(const Tensor& positions, const Tensor& masses, const Gravity& gravity = {},
                  const CallOptions& options = defaults<CallOptions>());

/// The acceleration at each of m points, m x 3, from n bodies. A body at a point adds nothing
/// there.
Tensor field(const Tensor& points, const Tensor& positions, const Tensor& masses,
             const Gravity& gravity = {}, const CallOptions& options = defaults<CallOptions>());

struct Jerks {
    Tensor accelerations;
    /// The accelerations' derivatives in time.
    Tensor jerks;
};

/// The same for points that move. With the bodies' own positions and velocities, it gives theirs.
Jerks jerks(const Tensor& points, const Tensor& point_velocities, const Bodies& bodies,
            const Gravity& gravity = {}, const CallOptions& options = defaults<CallOptions>());

inline constexpr double default_opening_angle = 0.5;

/// `accelerations` by a Barnes-Hut tree with quadrupoles. An opening angle of 0 is a direct sum.
Tensor tree_accelerations(const Tensor& positions, const Tensor& masses,
                          const Gravity& gravity = {}, double opening_angle = default_opening_angle,
                          const CallOptions& options = defaults<CallOptions>());
Tensor tree_potentials(const Tensor& positions, const Tensor& masses, const Gravity& gravity = {},
                       double opening_angle = default_opening_angle,
                       const CallOptions& options = defaults<CallOptions>());

struct Energy {
    double kinetic = 0;
    double potential = 0;

    double total() const { return kinetic + potential; }
};

Energy energy(const Bodies& bodies, const Gravity& gravity = {}, const Control& control = {});

} // namespace quern::nbody
