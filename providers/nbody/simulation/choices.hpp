// What follows from the options, and what is chosen where they leave it open.
#pragma once

#include <quern/nbody/simulation_options.hpp>

namespace quern::nbody::simulation {

/// Whether the integrator chooses the lengths of its steps.
inline bool is_adaptive(const SimulationOptions& options) {
    return (options.integrator == Integrator::radau15 ||
            options.integrator == Integrator::hermite) &&
           options.accuracy != 0.0;
}

/// Direct or the tree.
Summation suitable_summation(const Tensor& masses, const SimulationOptions& options);

/// The largest number of one decimal digit that is not above a positive one.
double rounded_down(double value);

} // namespace quern::nbody::simulation
