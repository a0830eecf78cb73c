// Indices that rise evenly along each axis of a group, as most do. Four numbers stand for all
// threads.
#pragma once

#include "kernel/passes.hpp"

#include <optional>

namespace quern::kernel::interpreter {

using GroupSize = std::array<std::uint32_t, 3>;

/// Its numbers wrap at 64 bits, so it is exact in each thread whose index does not overflow.
struct Ramp {
    std::uint64_t first = 0;
    std::array<std::uint64_t, 3> slopes{};

    bool is_flat() const { return (slopes[0] | slopes[1] | slopes[2]) == 0; }
    std::uint64_t at(std::size_t lane, const GroupSize& size) const {
        const auto row = lane / size[0];
        return first + lane % size[0] * slopes[0] + row % size[1] * slopes[1] +
               row / size[1] * slopes[2];
    }

    friend Ramp operator+(const Ramp& a, const Ramp& b) {
        return {a.first + b.first,
                {a.slopes[0] + b.slopes[0], a.slopes[1] + b.slopes[1], a.slopes[2] + b.slopes[2]}};
    }
    friend Ramp operator*(const Ramp& a, std::uint64_t factor) {
        return {a.first * factor,
                {a.slopes[0] * factor, a.slopes[1] * factor, a.slopes[2] * factor}};
    }
};

/// The result of an instruction on two indices of this many bits, if that is a ramp too. A
/// comparison's is flat.
std::optional<Ramp> combined(quern_opcode opcode, const Ramp& a, const Ramp& b,
                             const GroupSize& size, int bits);

} // namespace quern::kernel::interpreter
