// Fields, jerks and close pairs as a practised programmer would write them without intrinsics: an
// array for each coordinate, and loops that the compiler vectorises under -O3 -ffast-math.
#pragma once

#include <array>

namespace quern::benchmarks {

template <class T> struct PlainParticles {
    int count;
    /// Three of the position, and three of the velocity or of the position after a step.
    std::array<const T*, 6> coordinates;
    /// The masses of bodies, or the reaches of paths.
    const T* weights;
};

/// Adds to three arrays of accelerations, and with `has_jerks` to three of jerks. The inner loop is
/// the longer one. The softening is above zero, which spares it a test for a body at the point.
template <class T>
void add_plain_field(const PlainParticles<T>& points, const PlainParticles<T>& bodies,
                     T softening_squared, bool has_jerks, const std::array<T*, 6>& sums);

/// The number of later paths that come within reach of this one.
int count_plain_close_pairs(const PlainParticles<double>& paths, int first);

} // namespace quern::benchmarks
