// What a simulation refuses.
#pragma once

#include <quern/nbody/simulation_options.hpp>

namespace quern::nbody::simulation {

void check_options(const SimulationOptions& options);
/// Messages number the bodies from `first_id`.
void check_bodies(const Bodies& bodies, Index first_id = 0);
void check_step_moves(double time, double dt);

/// The first row whose position is not finite, or else the first whose velocity is not.
std::optional<Index> first_lost_row(const Bodies& bodies);

} // namespace quern::nbody::simulation
