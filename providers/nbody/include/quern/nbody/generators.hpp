// Systems to start from. Each is in f64, with its centre of mass at rest at the origin.
#pragma once

#include <quern/nbody/bodies.hpp>

namespace quern::nbody {

/// A Plummer sphere of equal masses. Its units are Hénon's: G = 1, the total mass is 1 and the
/// expected energy -1/4.
Bodies plummer(Index count, std::uint64_t seed, const Device& device = default_device());

} // namespace quern::nbody
