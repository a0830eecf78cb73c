#pragma once

#include <quern/lbm/setup.hpp>

namespace quern::lbm {

/// The speed over a cell's width, over the viscosity, up to which the method has been seen to stay
/// stable.
double stable_cell_reynolds(Collision collision, bool has_eddies);

std::vector<std::string> warnings_of(const Flow& flow, const Setup& setup);

} // namespace quern::lbm
