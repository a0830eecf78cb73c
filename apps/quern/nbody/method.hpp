// What the flags say about the forces, the integrator and the events.
#pragma once

#include "arguments.hpp"

#include <quern/nbody/simulation_options.hpp>

namespace quern::command::gravity {

/// The options, with what the flags change. G, dt and the user's forces are left as they are.
nbody::SimulationOptions with_flags(nbody::SimulationOptions options, const Arguments& arguments);

/// Throws if a flag asks for another job than the one that `source` holds.
void require_same_method(const nbody::SimulationOptions& saved, const Arguments& arguments,
                         const std::string& source);

/// Throws for a flag that can have no effect on these bodies.
void require_effective(const nbody::SimulationOptions& options, const Arguments& arguments,
                       const nbody::Bodies& bodies);

/// Whether the integrator chooses the lengths of its steps, rather than dividing `dt`.
bool has_free_steps(const nbody::SimulationOptions& options);

} // namespace quern::command::gravity
