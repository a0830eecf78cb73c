#pragma once

#include "nbody/density_map.hpp"

#include <quern/nbody/units.hpp>

namespace quern::command {

inline constexpr double density_plot_bottom = 486;

/// One map or two, side by side, above their colour bar.
std::string drawn_density(std::span<const DensityMap> maps, const nbody::Units& units);

} // namespace quern::command
