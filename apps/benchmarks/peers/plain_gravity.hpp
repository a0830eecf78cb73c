// Direct gravity in f32 as a practised programmer would write it without intrinsics: an array for
// each coordinate, and a loop that the compiler vectorises under -O3 -ffast-math.
#pragma once

namespace quern::benchmarks {

struct PlainBodies {
    int count;
    const float *x, *y, *z, *mass;
    /// Above zero, which spares the loops a test for the body itself.
    float softening_squared;
};

struct PlainSums {
    float *x, *y, *z;
};

/// Each adds the share of the bodies `first`, `first + step` ... to the accelerations.
struct PlainLoops {
    using Loop = void (*)(PlainBodies bodies, int first, int step, PlainSums sums);
    Loop every_pair_twice = nullptr;
    Loop each_pair_once = nullptr;
};

/// Null where the processor lacks the instructions.
PlainLoops plain_avx2_loops();
PlainLoops plain_avx512_loops();

} // namespace quern::benchmarks
