#pragma once

#include "lbm/setup/surroundings.hpp"

namespace quern::lbm {

/// Where the fluid that an inlet brings can leave again.
class Drainage {
public:
    /// Throws InvalidArgument for an outlet that is all solid.
    Drainage(const Flow& flow, const Voxels& voxels);

    /// Whether fluid cells that share faces lead from it to an outlet. With no outlet or several
    /// inlets, any cell may have a way out.
    bool has_way_out(const Cell& cell) const {
        return drained_.empty() || drained_[static_cast<std::size_t>(domain_.index(cell))];
    }

private:
    void flood(const Surroundings& surroundings, std::vector<Cell> seeds);

    Domain domain_;
    std::vector<bool> drained_;
};

} // namespace quern::lbm
