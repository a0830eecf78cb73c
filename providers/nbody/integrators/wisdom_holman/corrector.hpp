#pragma once

#include <array>

namespace quern::nbody::integrators {

/// Both are fractions of a step.
struct CorrectorKick {
    double moment;
    double weight;
};

/// The symplectic corrector of Wisdom, Holman and Touma (1996), Fields Institute Communications 10,
/// 217. The kicks sum the perturbation by the midpoint rule, and these add the end terms of
/// Euler-Maclaurin: Σ weight · exp(moment · x) = 1/x - 1/(2 sinh(x/2)), up to x⁸.
inline constexpr std::array<CorrectorKick, 8> corrector{{{-2, 5839.0 / 7257600},
                                                         {-1.5, -3203.0 / 403200},
                                                         {-1, 128953.0 / 3628800},
                                                         {-0.5, -334303.0 / 3628800},
                                                         {0.5, 334303.0 / 3628800},
                                                         {1, -128953.0 / 3628800},
                                                         {1.5, 3203.0 / 403200},
                                                         {2, -5839.0 / 7257600}}};

} // namespace quern::nbody::integrators
