// Which bodies each one is taken to orbit.
#pragma once

#include "nbody/integrators/stepper.hpp"

namespace quern::nbody::integrators {

/// The bodies that have mass form a chain, from the heaviest out to the widest orbit.
struct Hierarchy {
    /// How many links lie inside each body's orbit. For a link that is also its place in the chain.
    std::vector<Index> levels;
    /// G times the mass of each body's Kepler problem. With 0 it drifts in a straight line.
    std::vector<double> pulls;
    /// The centre of mass.
    Body centre;
    Advice advice;
};

Hierarchy hierarchy_of(const Start& start);

/// The links in their order, or nothing if those levels make no chain of those masses.
std::vector<Index> chain_of(std::span<const Index> levels, std::span<const double> masses);

/// Whether the Kepler problems are the whole problem, given that no pull was set to 0.
bool is_keplerian(const Forces& forces);

} // namespace quern::nbody::integrators
