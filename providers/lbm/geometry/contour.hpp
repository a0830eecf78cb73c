// The edges of plane figures, in the units of their forms and at z = 0.
#pragma once

#include <quern/lbm/geometry.hpp>

namespace quern::lbm::geometry {

/// Each begins, to the last bit, where another ends.
using Contour = std::vector<std::array<Vector, 2>>;

Contour contour_of(const Outline& outline);
/// Marching squares between the centres of the pixels, cut off at the picture's border.
Contour contour_of(const Mask& mask);

} // namespace quern::lbm::geometry
