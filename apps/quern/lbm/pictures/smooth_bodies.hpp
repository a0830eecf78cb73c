#pragma once

#include "section.hpp"

namespace quern::command::picture {

/// The bodies in grey, up to where the simulation has their walls between the cells' centres.
void draw_smooth_bodies(Canvas& canvas, const Section& section, const lbm::Voxels& voxels);

} // namespace quern::command::picture
