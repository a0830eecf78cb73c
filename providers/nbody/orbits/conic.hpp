// Kepler's equation and the three anomalies, in forms that lose no digits near a parabola.
#pragma once

#include <quern/nbody/elements.hpp>

namespace quern::nbody {

struct Conic {
    double eccentricity;
    /// 1 - eccentricity, which may be known to more digits. Its sign tells the kind of conic.
    double gap;

    /// Of the eccentric anomaly: sin and 1 - cos, sinh and cosh - 1, or D and D²/2.
    double sine(double eccentric) const;
    double versine(double eccentric) const;

    /// Throws InvalidArgument for a true anomaly beyond the asymptotes.
    double eccentric_from(double anomaly, Anomaly kind) const;
    double from_eccentric(double eccentric, Anomaly kind) const;
};

} // namespace quern::nbody
