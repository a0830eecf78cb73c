// Evaluates lowered instructions, whose divisors, shift counts and casts are in range.
#include "kernel/builder.hpp"
#include "kernel/math_functions.hpp"

namespace quern::kernel::ir {
namespace {

using Bits = std::uint64_t;

template <class T> std::optional<Bits> compared(quern_opcode opcode, T a, T b) {
    switch (opcode) {
    case QUERN_OP_EQUAL: return a == b;
    case QUERN_OP_NOT_EQUAL: return a != b;
    case QUERN_OP_LESS: return a < b;
    case QUERN_OP_LESS_EQUAL: return a <= b;
    default: return std::nullopt;
    }
}

template <class T> Bits bits_of_real(T value) {
    return std::bit_cast<Bits>(static_cast<double>(value));
}

template <class T> Bits cast_to(Type type, T value) {
    if (type.scalar == f32) return bits_of_real(static_cast<float>(value));
    if (type.scalar == f64) return bits_of_real(static_cast<double>(value));
    return value < 0 ? static_cast<Bits>(static_cast<std::int64_t>(value))
                     : static_cast<Bits>(value);
}

template <class T>
std::optional<Bits> fold_real(const Instruction& instruction, std::array<Bits, 3> in) {
    const auto operand = [&](std::size_t i) {
        return static_cast<T>(std::bit_cast<double>(in[i]));
    };
    const T a = operand(0);
    const T b = operand(1);
    switch (instruction.opcode) {
    case QUERN_OP_NEGATE: return bits_of_real(-a);
    case QUERN_OP_ADD: return bits_of_real(a + b);
    case QUERN_OP_SUBTRACT: return bits_of_real(a - b);
    case QUERN_OP_MULTIPLY: return bits_of_real(a * b);
    case QUERN_OP_DIVIDE: return bits_of_real(a / b);
    case QUERN_OP_CAST: return cast_to(instruction.type, a);
    case QUERN_OP_BITCAST:
        return std::bit_cast<std::conditional_t<sizeof(T) == 4, std::uint32_t, Bits>>(a);
    case QUERN_OP_MATH:
        if constexpr (sizeof(T) == 4)
            return bits_of_real(find_math_function(instruction.name)->for_float(a, b, operand(2)));
        else
            return bits_of_real(find_math_function(instruction.name)->for_double(a, b, operand(2)));
    default: return compared(instruction.opcode, a, b);
    }
}

/// T is the 64-bit type of the operands' signedness.
template <class T>
std::optional<Bits> fold_integer(const Instruction& instruction, std::array<Bits, 3> in) {
    const auto [a, b, unused] = in;
    const auto type = instruction.type;
    switch (instruction.opcode) {
    case QUERN_OP_NEGATE: return 0 - a;
    case QUERN_OP_ADD: return a + b;
    case QUERN_OP_SUBTRACT: return a - b;
    case QUERN_OP_MULTIPLY: return a * b;
    case QUERN_OP_DIVIDE: return static_cast<T>(a) / static_cast<T>(b);
    case QUERN_OP_REMAINDER: return static_cast<T>(a) % static_cast<T>(b);
    case QUERN_OP_NOT: return type.scalar == boolean ? a ^ 1U : ~a;
    case QUERN_OP_AND: return a & b;
    case QUERN_OP_OR: return a | b;
    case QUERN_OP_XOR: return a ^ b;
    case QUERN_OP_SHIFT_LEFT: return a << b;
    case QUERN_OP_SHIFT_RIGHT: return static_cast<T>(a) >> b;
    case QUERN_OP_POPCOUNT: return std::popcount(a);
    case QUERN_OP_LEADING_ZEROS: return std::countl_zero(a) - (64 - type.bits());
    case QUERN_OP_CAST: return cast_to(type, static_cast<T>(a));
    case QUERN_OP_BITCAST: {
        if (!type.is_float()) return a;
        const double real = type.scalar == f32 ? std::bit_cast<float>(static_cast<std::uint32_t>(a))
                                               : std::bit_cast<double>(a);
        // A constant does not keep a NaN's bits.
        return std::isnan(real) ? std::nullopt : std::optional(bits_of_real(real));
    }
    default: return compared(instruction.opcode, static_cast<T>(a), static_cast<T>(b));
    }
}

} // namespace

std::uint64_t normalised(Type type, std::uint64_t immediate) {
    if (type.scalar == boolean) return immediate != 0;
    if (type.scalar == f32)
        return bits_of_real(static_cast<float>(std::bit_cast<double>(immediate)));
    const auto spare = static_cast<unsigned>(64 - type.bits());
    return type.is_signed() ? static_cast<std::int64_t>(immediate << spare) >> spare
                            : immediate << spare >> spare;
}

std::optional<std::uint64_t> fold(const Instruction& instruction, const Program& program) {
    const auto& operands = instruction.operands;
    if (!is_pure(instruction.opcode) || operands.empty() || instruction.type.lanes > 1)
        return std::nullopt;
    std::array<Bits, 3> in{};
    for (std::size_t i = 0; i < operands.size(); ++i) {
        if (program[operands[i]].opcode != QUERN_OP_CONSTANT) return std::nullopt;
        in[i] = program[operands[i]].immediate;
    }
    const auto type = program[operands[0]].type;
    if (type.scalar == f32) return fold_real<float>(instruction, in);
    if (type.scalar == f64) return fold_real<double>(instruction, in);
    return type.is_signed() ? fold_integer<std::int64_t>(instruction, in)
                            : fold_integer<Bits>(instruction, in);
}

} // namespace quern::kernel::ir
