// From a program for one thread to a program for a gang of threads, on vector registers.
#pragma once

#include "kernel/passes.hpp"

namespace quern::kernel::ir {

/// A program that runs `gang` neighbouring threads at once. It goes beyond <quern/abi/kernel.h>:
///  - Any instruction may have lanes, but no value is wider than a register. Arithmetic has lanes
///    of 32 or 64 bits, and a comparison gives integers that are 0 or -1.
///  - A single index has 64 bits. LOCAL_ID is that of the gang's first thread.
///  - A LOAD, STORE or MATH may name a function of `c_function`, and then has its operands.
///  - An ATOMIC with lanes ends in a u32, whose bits say which lanes take part.
///  - An IF whose `immediate` is 1 is likely to be taken.
///  - There is no SHUFFLE or BALLOT. At a BARRIER the group's other gangs catch up.
struct GangProgram {
    Program program;
    int gang = 1;
    /// The lanes of a vector of indices.
    DType index_lane;
};

/// Whether a program is better served with a line in each register than with a thread in each
/// lane. If not, its arithmetic on lines must be lowered away.
bool prefers_lines(const Program& traced, int register_bytes);

GangProgram vectorise(const Program& lowered, int register_bytes);

} // namespace quern::kernel::ir
