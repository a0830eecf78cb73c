// For tests of the Wisdom-Holman integrator.
#pragma once

#include "providers/nbody/orbits.hpp"

#include <quern/nbody/simulation.hpp>
#include <quern/runtime.hpp>

namespace quern::testing::orbits {

inline nbody::SimulationOptions by_map(double dt, nbody::Gravity gravity = {}) {
    return {.integrator = nbody::Integrator::wisdom_holman, .gravity = gravity, .dt = dt};
}

inline nbody::Simulation start(const System& bodies, const nbody::SimulationOptions& options,
                               DType dtype = f64, const Device& device = default_host()) {
    return nbody::Simulation(bodies_from(bodies, device, dtype), options);
}

template <class Run> System after(double time, Run&& simulation) {
    simulation.advance_to(time);
    return list_of(simulation.bodies());
}

/// Three planets and two test particles, out of order, about a star that moves.
inline System small_system() {
    const System bodies{{3e-4}, {0}, {1, {1, -2, 0.5}, {0.02, 0.01, -0.03}}, {1e-3}, {0}, {5e-5}};
    const std::vector<Elements> elements{
        {1.9, 0.06, 0.04, 2, 1, 3}, {0.5, 0.1, 0.2, 1, 1, 1}, {},
        {1, 0.05, 0.02, 0, 4, 5},   {6, 0.3, 2.5, 3, 2, 0},   {3.7, 0.04, 0.01, 5, 3, 2}};
    return on_orbits(bodies, elements);
}

} // namespace quern::testing::orbits
