// Bodies under their own gravity.
#pragma once

#include <quern/nbody/generators.hpp>
#include <quern/nbody/gravity.hpp>

namespace quern::nbody {

struct Integration {
    /// May be negative.
    double dt = 0;
    Index steps = 0;
    Gravity gravity{};
};

/// Advances the bodies in place by kick-drift-kick leapfrog, which takes `steps` + 1 force
/// evaluations, and waits for the device. Throws ComputationFailed if a coordinate is no longer
/// finite. If it throws, the bodies stand between two steps.
void leapfrog(const Bodies& bodies, const Integration& integration, const Control& control = {});

} // namespace quern::nbody
