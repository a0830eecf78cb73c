#pragma once

#include "nbody/simulation/invariants.hpp"
#include "nbody/simulation/ledger.hpp"
#include "nbody/simulation/roster.hpp"

namespace quern::nbody::simulation {

/// Bodies on the host, while some of them merge, leave or arrive.
class Regrouping {
public:
    Regrouping(const Bodies& bodies, const Roster& roster);

    /// Joins what has become of the two, in their mass, momentum and volume. Empty if they are one
    /// already, if either has left, or if either was a test particle and has been swallowed.
    std::optional<Event> merge(const Finding& contact);
    /// False if it is gone already.
    bool remove(Index id);
    void add(std::span<const Body> bodies);

    struct Result {
        Bodies bodies;
        std::vector<Index> ids;
        Index next_id = 0;
        double energy_removed = 0;
    };
    Result finish(const SimulationOptions& options);

private:
    Index row_of(Index id) const;
    /// The row of the body that this one is now part of, or -1.
    Index heir_of(Index row) const;

    const Roster& roster_;
    Change before_;
    /// What has become of the bodies that have changed, by their rows.
    std::map<Index, Body> grown_;
    std::map<Index, Index> heirs_;
    std::vector<Body> added_;
};

} // namespace quern::nbody::simulation
