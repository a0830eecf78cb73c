// Only differences of pressure move the fluid, and the lattice holds only small ones.
#pragma once

#include <quern/lbm/flow.hpp>

namespace quern::lbm {

/// The drive of such an outlet is its whole pressure, and its scale takes the base off.
inline bool is_pulsing(const Side& side) {
    return side.kind == Side::Kind::outlet && side.modulation && side.pressure != 0;
}

inline double base_pressure_of(const Flow& flow) {
    double sum = 0;
    int count = 0;
    for (const auto& side : std::span(flow.sides).first(2 * flow.domain.dimensions)) {
        if (side.kind != Side::Kind::outlet || is_pulsing(side)) continue;
        sum += side.pressure;
        ++count;
    }
    return count == 0 ? 0 : sum / count;
}

} // namespace quern::lbm
