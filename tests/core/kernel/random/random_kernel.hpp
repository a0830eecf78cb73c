// Kernels made from a seed, which use all of the IR and have only one right result.
#pragma once

#include <quern/kernel/ir.hpp>

namespace quern::testing {

namespace ir = kernel::ir;

/// A value as it lies in memory, filled up with zeros. An index has 64 bits.
using Bits = std::uint64_t;

/// A parameter's `immediate`, or a buffer's elements.
using Contents = std::vector<Bits>;

/// A part of a buffer that one program writes.
struct Region {
    std::size_t argument;
    std::size_t begin;
    std::size_t end;
    std::string name;
    /// How many units in the last place a device may be off.
    int ulps;
};

inline constexpr int programs_in_a_kernel = 6;

struct RandomKernel {
    std::uint64_t seed;
    /// Its first instructions are its arguments. Several independent programs follow.
    ir::Program program;
    std::array<std::uint64_t, 3> groups;
    std::vector<Contents> arguments;
    std::vector<Region> regions;
    /// How many elements into its memory each buffer starts.
    std::size_t offset = 0;
};

/// The device's subgroup size changes nothing but the program's.
RandomKernel random_kernel(std::uint64_t seed, std::uint32_t largest_subgroup);

/// The arguments after a launch, by the words of <quern/abi/kernel.h>: one thread and one
/// instruction at a time, with no code of quern's.
std::vector<Contents> oracle(const RandomKernel& kernel);

/// Names the first element of each region that is not as expected. Empty if all are.
std::string differences(const RandomKernel& kernel, const std::vector<Contents>& expected,
                        const std::vector<Contents>& actual);

} // namespace quern::testing
