#pragma once

#include "nbody/projection.hpp"

namespace quern::command {

/// Bodies at one time, counted on a square grid that holds most of them.
struct DensityMap {
    static constexpr int side = 145;
    using Cells = std::array<float, std::size_t{side} * side>;

    /// It takes the plane of an earlier map, and its scale if that suits.
    void fill(double at, const nbody::Bodies& bodies, const DensityMap* earlier);

    double cell_width() const { return 2 * half_width / side; }
    /// In bodies a cell. Where they are few, each is spread as far as its neighbours.
    Cells smoothed() const;

    double time = 0;
    Projection plane;
    std::array<double, 2> centre{};
    double half_width = 1;
    /// Of each body, or 0 if they differ.
    double mass = 0;
    /// Row by row, upwards.
    Cells counts{};
};

} // namespace quern::command
