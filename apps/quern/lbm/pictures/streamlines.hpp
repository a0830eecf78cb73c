#pragma once

#include "slice_values.hpp"

namespace quern::command::picture {

/// Evenly spaced lines along the flow in the section, each with an arrowhead. After Jobard and
/// Lefer, "Creating evenly-spaced streamlines of arbitrary density" (1997).
void draw_streamlines(Canvas& canvas, const Rectangle& area, const SliceValues& values);

} // namespace quern::command::picture
