// Which bodies have mass. The others are test particles.
#pragma once

#include <quern/tensor.hpp>

#include <algorithm>

namespace quern::nbody {

inline Index count_with_mass(std::span<const double> masses) {
    return std::ssize(masses) - std::ranges::count(masses, 0.0);
}

inline std::vector<Index> rows_with_mass(std::span<const double> masses) {
    std::vector<Index> rows;
    for (Index i = 0; i < std::ssize(masses); ++i)
        if (masses[i] != 0) rows.push_back(i);
    return rows;
}

} // namespace quern::nbody
