#pragma once

#include <quern/lbm/flow.hpp>

namespace quern::lbm {

/// In m/s: the highest among the reference speed and those that the sides, the bodies and the start
/// are given. Formulas are sampled.
double highest_given_speed(const Flow& flow);

} // namespace quern::lbm
