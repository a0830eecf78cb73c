// An exponential disc in a Hernquist halo, with G = 1 and a mass of 1. The velocities are Gaussians
// with the moments of Jeans's equations, after Hernquist (1993), ApJS 86, 389.
#pragma once

#include "nbody/generators/sampling.hpp"

#include <quern/nbody/bodies.hpp>

namespace quern::nbody {

class GalaxyModel {
public:
    static constexpr double disc_mass = 0.2;

    explicit GalaxyModel(double softening);

    /// These have no mass yet.
    Body disc_body(std::mt19937_64& engine) const;
    Body halo_body(std::mt19937_64& engine) const;

private:
    /// A function of the radius, at radii in a geometric series.
    using Profile = std::vector<double>;

    void tabulate_disc(double softening);
    void tabulate_halo(double softening);

    Profile rotation_speed_;
    Profile radial_dispersion_;
    Profile azimuthal_dispersion_;
    Profile vertical_dispersion_;
    Profile halo_dispersion_;
    Profile escape_speed_;
};

} // namespace quern::nbody
