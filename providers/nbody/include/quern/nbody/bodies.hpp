#pragma once

#include <quern/invoke.hpp>

#include <array>

namespace quern::nbody {

using Vector = std::array<double, 3>;

/// Newtonian gravity with Plummer softening: the potential of a mass m is -G·m/√(r² + softening²).
/// Without softening, bodies at the same point do not act on each other.
struct Gravity {
    double G = 1;
    double softening = 0;
};

/// Tensors of one type, f32 or f64, on one device. A body of mass 0 is a test particle.
struct Bodies {
    /// n
    Tensor masses;
    /// n x 3
    Tensor positions;
    /// n x 3
    Tensor velocities;
    /// n, or not defined for points. Two bodies collide where they touch.
    Tensor radii{};

    Index count() const { return masses.size(); }
    /// A row-major copy that shares nothing with this one.
    Bodies copy_to(const Device& device, DType dtype) const;
};

/// One body, on the host.
struct Body {
    double mass = 0;
    Vector position{};
    Vector velocity{};
    double radius = 0;
};

/// They have radii if any is above 0.
Bodies bodies_from(std::span<const Body> list, const Device& device = default_device(),
                   DType dtype = f64);
std::vector<Body> list_of(const Bodies& bodies);

} // namespace quern::nbody
