#pragma once

#include <quern/nbody/simulation_options.hpp>

namespace quern::nbody {

/// A step for `options.integrator` under the bodies' gravity, rounded down to one digit: for
/// leapfrog, a hundredth of the time in which bodies cross the distance to what attracts them, or
/// less where an orbit has a quick pericentre. It knows nothing of later encounters, nor of the
/// user's forces. Of many bodies it looks at a sample, so that it takes linear time.
double suitable_time_step(const Bodies& bodies, const SimulationOptions& options = {},
                          const Control& control = {});

} // namespace quern::nbody
