#pragma once

#include "nbody/integrators/stepper.hpp"

namespace quern::nbody::simulation {

/// Who takes part. It stays the same from one start of the stepper to the next.
struct Roster {
    /// They ascend.
    std::vector<Index> ids;
    Index next_id = 0;
    Tensor masses;
    /// Not defined for points.
    Tensor radii;
    /// Null without bodies.
    std::shared_ptr<integrators::Forces> forces;

    Index count() const { return std::ssize(ids); }
    std::span<const double> host_masses() const {
        return forces ? forces->host_masses() : std::span<const double>();
    }
    std::optional<Index> row_of(Index id) const {
        const auto found = std::ranges::lower_bound(ids, id);
        if (found == ids.end() || *found != id) return {};
        return found - ids.begin();
    }
};

} // namespace quern::nbody::simulation
