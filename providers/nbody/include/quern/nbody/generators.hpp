// Systems to start from. Each is in f64, with its centre of mass at rest at the origin.
#pragma once

#include <quern/nbody/bodies.hpp>

namespace quern::nbody {

/// A Plummer sphere of equal masses. Its units are Hénon's: G = 1, the total mass is 1 and the
/// expected energy -1/4.
Bodies plummer(Index count, std::uint64_t seed, const Device& device = default_device());

/// A galaxy with G = 1 and a mass of 1. The first half of the bodies are an exponential disc in the
/// xy plane, with a scale length of 0.25, a fifth of the mass and a Toomre Q of 1.5 or more. The
/// others are its halo. At two scale lengths it turns once in a time of about 3.6.
Bodies disc(Index count, std::uint64_t seed, const Device& device = default_device());

/// Two such galaxies, one after the other, with half of the mass each and their discs inclined.
/// They are on a parabola in the xy plane, pass each other at a time of about 6, and then merge.
Bodies two_galaxies(Index count, std::uint64_t seed, const Device& device = default_device());

/// The softening that suits each, and that its velocities allow for.
double disc_softening(Index count);
double two_galaxies_softening(Index count);

} // namespace quern::nbody
