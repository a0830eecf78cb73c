// The loops that apply one instruction to many threads, at the widest vectors that may be used.
#pragma once

#include "kernel/passes.hpp"

namespace quern::kernel::interpreter {

/// A loop reads no more than this many elements from an operand that does not advance.
inline constexpr std::size_t repeated_lanes = 64;

struct LaneOperand {
    const void* data;
    /// 1, or 0 if `data` holds `repeated_lanes` copies of one element.
    std::size_t advance;
};

struct LaneWork {
    /// It may be an operand of the same type, but overlaps none in any other way.
    void* result;
    /// Those past the instruction's last repeat its first.
    std::array<LaneOperand, 3> operands;
    std::size_t count;
    const void* function;
};

struct LaneLoop {
    void (*run)(const LaneWork&) = nullptr;
    /// What `run` needs as the work's `function`.
    const void* function = nullptr;
};

/// For a lowered instruction from NEGATE to BITCAST, whose first operand has the type `operand`.
/// STORE gives the loop that copies its second operand where its first, a bool, holds.
LaneLoop lane_loop(std::uint32_t vector_lanes, quern_opcode opcode, ir::Type result,
                   ir::Type operand, std::string_view function = {});

/// Calls `visit` with a zero of the unsigned type that has this many bytes.
template <class Visit> decltype(auto) with_word(std::size_t bytes, const Visit& visit) {
    switch (bytes) {
    case 1: return visit(std::uint8_t{});
    case 2: return visit(std::uint16_t{});
    case 4: return visit(std::uint32_t{});
    default: return visit(std::uint64_t{});
    }
}

/// Calls `visit` with a zero of the C++ type that holds this one. A bool is a byte of 0 or 1.
template <class Visit> decltype(auto) with_type(ir::Type type, const Visit& visit) {
    if (type.is_float()) return type.scalar == f32 ? visit(float{}) : visit(double{});
    return with_word(type.scalar.size(), [&]<class Word>(Word word) {
        return type.is_signed() ? visit(std::make_signed_t<Word>{}) : visit(word);
    });
}

} // namespace quern::kernel::interpreter
