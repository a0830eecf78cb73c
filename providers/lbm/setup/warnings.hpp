#pragma once

#include <quern/lbm/setup.hpp>

namespace quern::lbm {

/// The highest given speed times a cell's width, over the viscosity, up to which each flow of the
/// tables in docs/lbm-method.md is stable.
double stable_cell_reynolds(const Scheme& scheme);

std::vector<std::string> warnings_of(const Flow& flow, const Setup& setup, double highest_speed);

} // namespace quern::lbm
