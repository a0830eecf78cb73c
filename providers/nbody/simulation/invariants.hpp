#pragma once

#include <quern/nbody/simulation.hpp>

namespace quern::nbody::simulation {

/// With `energy_removed` at 0. `masses` are the bodies' own, on the host.
Invariants invariants_of(const Bodies& bodies, std::span<const double> masses,
                         const SimulationOptions& options, const Control& control);

/// Bodies on the host, of which those in the ascending `rows` come, go or change.
struct Change {
    std::vector<Body> bodies{};
    std::vector<Index> rows{};
};

/// The energy before less that after, where all other bodies are the same in both. It sums only the
/// pairs that differ, unless they are so many that the device of `like` is quicker with two whole
/// sums.
double energy_lost(const Change& before, const Change& after, const Tensor& like,
                   const SimulationOptions& options);

} // namespace quern::nbody::simulation
