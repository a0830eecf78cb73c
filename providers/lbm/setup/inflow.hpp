#pragma once

#include "lbm/setup/drainage.hpp"

namespace quern::lbm {

/// An inlet's profile: its speed over its mean speed.
class Inflow {
public:
    Inflow(const Flow& flow, const Voxels& voxels, const Drainage& drainage, std::size_t side,
           const Control& control);

    /// Where a step from a fluid cell crosses the side.
    double at(const Cell& cell, const Cell& step) const;

private:
    std::size_t place(const Cell& cell) const;
    double parabolas(const Cell& cell, const Cell& step) const;
    void develop(const Voxels& voxels, std::span<const Cell> open, const Control& control);

    const Flow& flow_;
    Surroundings surroundings_;
    std::size_t axis_;
    Profile profile_;
    /// Of a developed profile, for each cell of the side.
    std::vector<double> speeds_;
};

} // namespace quern::lbm
