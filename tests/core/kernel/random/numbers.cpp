#include "core/kernel/random/numbers.hpp"

#include <bit>
#include <cmath>

namespace quern::testing {
namespace {

template <class T> Bits bits_of(T real) {
    return std::bit_cast<std::conditional_t<sizeof(T) == 4, std::uint32_t, Bits>>(real);
}

template <class T> std::optional<Bits> compare(quern_opcode opcode, T a, T b) {
    switch (opcode) {
    case QUERN_OP_EQUAL: return a == b;
    case QUERN_OP_NOT_EQUAL: return a != b;
    case QUERN_OP_LESS: return a < b;
    case QUERN_OP_LESS_EQUAL: return a <= b;
    default: return std::nullopt;
    }
}

Real half_value(Bits bits) {
    const int exponent = static_cast<int>(bits >> 10U & 31U);
    const auto fraction = static_cast<Real>(bits & 1023U);
    const Real size = exponent == 31  ? (fraction == 0 ? INFINITY : NAN)
                      : exponent == 0 ? std::ldexp(fraction, -24)
                                      : std::ldexp(1024 + fraction, exponent - 25);
    return bits >> 15U ? -size : size;
}

Bits half_bits(Real x) {
    const Bits sign = std::signbit(x) ? 0x8000 : 0;
    if (std::fabs(x) >= 65520) return sign | 0x7c00U;
    const int exponent = x == 0 ? -14 : std::max(std::ilogb(x), -14);
    const auto steps = static_cast<Bits>(std::rint(std::ldexp(std::fabs(x), 10 - exponent)));
    return sign | (steps + static_cast<Bits>(exponent + 14) * 1024);
}

Bits saturated(ir::Type type, Real x) {
    if (type.scalar == boolean) return x != 0;
    if (std::isnan(x)) return 0;
    const Real above = std::ldexp(Real{1}, type.bits() - (type.is_signed() ? 1 : 0));
    return whole_as(type,
                    static_cast<Whole>(std::clamp(x, type.is_signed() ? -above : 0, above - 1)));
}

template <class T> Bits on_reals(const ir::Instruction& instruction, T a, T b, T c) {
    const auto type = instruction.type;
    switch (instruction.opcode) {
    case QUERN_OP_NEGATE: return bits_of(-a);
    case QUERN_OP_ADD: return bits_of(a + b);
    case QUERN_OP_SUBTRACT: return bits_of(a - b);
    case QUERN_OP_MULTIPLY: return bits_of(a * b);
    case QUERN_OP_DIVIDE: return bits_of(a / b);
    case QUERN_OP_CAST: return type.is_float() ? real_as(type, a) : saturated(type, a);
    case QUERN_OP_TO_HALF: return half_bits(a);
    case QUERN_OP_MATH: {
        const auto& function = *std::ranges::find(functions(), instruction.name, &Function::name);
        if (function.ulps > 0) return real_as(type, function.on_reals(a, b, c));
        if constexpr (sizeof(T) == 4)
            return bits_of(function.on_floats(a, b, c));
        else
            return bits_of(function.on_doubles(a, b, c));
    }
    default: throw InternalError("the oracle lacks instruction {}", instruction.opcode);
    }
}

Whole on_wholes(const ir::Instruction& instruction, Whole a, Whole b) {
    const int width = instruction.type.bits();
    const auto count = static_cast<Bits>(b) % static_cast<Bits>(width);
    const auto digits = static_cast<Bits>(a);
    switch (instruction.opcode) {
    case QUERN_OP_NEGATE: return -a;
    case QUERN_OP_ADD: return a + b;
    case QUERN_OP_SUBTRACT: return a - b;
    case QUERN_OP_MULTIPLY: return static_cast<std::int64_t>(digits * static_cast<Bits>(b));
    case QUERN_OP_DIVIDE: return b == 0 ? 0 : a / b;
    case QUERN_OP_REMAINDER: return b == 0 ? 0 : a % b;
    case QUERN_OP_NOT: return instruction.type.scalar == boolean ? 1 - a : -1 - a;
    case QUERN_OP_AND: return a & b;
    case QUERN_OP_OR: return a | b;
    case QUERN_OP_XOR: return a ^ b;
    case QUERN_OP_SHIFT_LEFT: return a * (Whole{1} << count);
    case QUERN_OP_SHIFT_RIGHT: return a >> count;
    case QUERN_OP_POPCOUNT: return std::popcount(digits);
    case QUERN_OP_LEADING_ZEROS: return width - static_cast<int>(std::bit_width(digits));
    case QUERN_OP_CAST: return a;
    default: throw InternalError("the oracle lacks instruction {}", instruction.opcode);
    }
}

} // namespace

Whole whole_of(ir::Type type, Bits bits) {
    const bool is_negative = type.is_signed() && bits >> (type.bits() - 1) != 0;
    return Whole{bits} - (is_negative ? Whole{1} << type.bits() : 0);
}

Real real_of(ir::Type type, Bits bits) {
    return type.scalar == f32 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                              : std::bit_cast<double>(bits);
}

Bits whole_as(ir::Type type, Whole number) {
    if (type.scalar == boolean) return number != 0;
    if (type.is_index() && (number < INT32_MIN || number > INT32_MAX))
        throw InternalError("an index overflows");
    return static_cast<Bits>(number & ((Whole{1} << type.bits()) - 1));
}

Bits real_as(ir::Type type, Real number) {
    return type.scalar == f32 ? bits_of(static_cast<float>(number))
                              : bits_of(static_cast<double>(number));
}

std::span<const Function> functions() {
    constexpr auto entry = [](std::string_view name, std::size_t arity, int ulps, auto function) {
        return Function{name, arity, ulps, function, function, function};
    };
#define ONE(f, ulps) entry(#f, 1, ulps, [](auto x, auto, auto) { return std::f(x); })
#define TWO(f, ulps) entry(#f, 2, ulps, [](auto x, auto y, auto) { return std::f(x, y); })
    // clang-format off
    static constexpr std::array all{
        ONE(floor, 0), ONE(ceil, 0), ONE(trunc, 0), ONE(round, 0), ONE(rint, 0), ONE(fabs, 0),
        ONE(logb, 0), TWO(fmod, 0), TWO(remainder, 0), TWO(copysign, 0), TWO(nextafter, 0),
        TWO(fdim, 0), TWO(fmin, 0), TWO(fmax, 0),
        entry("fma", 3, 0, [](auto x, auto y, auto z) { return std::fma(x, y, z); }),
        ONE(sqrt, 3), ONE(cbrt, 4), ONE(exp, 4), ONE(exp2, 4), ONE(expm1, 4), ONE(log, 4),
        ONE(log2, 4), ONE(log10, 4), ONE(log1p, 4), ONE(sin, 4), ONE(cos, 4), ONE(tan, 5),
        ONE(asin, 4), ONE(acos, 4), ONE(atan, 5), ONE(sinh, 4), ONE(cosh, 4), ONE(tanh, 5),
        ONE(asinh, 4), ONE(acosh, 4), ONE(atanh, 5), ONE(erf, 16), ONE(erfc, 16), ONE(tgamma, 16),
        ONE(lgamma, 16), TWO(pow, 16), TWO(atan2, 6), TWO(hypot, 4),
        entry("rsqrt", 1, 2, [](auto x, auto, auto) { return 1 / std::sqrt(x); })};
    // clang-format on
#undef ONE
#undef TWO
    return all;
}

Bits evaluate(const ir::Instruction& instruction, ir::Type from, std::array<Bits, 3> operands) {
    const auto [a, b, c] = operands;
    const auto opcode = instruction.opcode;
    const auto type = instruction.type;
    if (opcode == QUERN_OP_SELECT) return a ? b : c;
    if (opcode == QUERN_OP_BITCAST) return a;
    if (opcode == QUERN_OP_FROM_HALF) return real_as(type, half_value(a));
    if (from.is_float()) {
        if (const auto truth = compare(opcode, real_of(from, a), real_of(from, b))) return *truth;
        return visit_real(from.scalar, [&]<class T>(T) {
            const auto real = [&](Bits bits) { return static_cast<T>(real_of(from, bits)); };
            return on_reals(instruction, real(operands[0]), real(operands[1]), real(operands[2]));
        });
    }
    if (const auto truth = compare(opcode, whole_of(from, a), whole_of(from, b))) return *truth;
    if (type.is_float()) return real_as(type, static_cast<Real>(whole_of(from, a)));
    return whole_as(type, on_wholes(instruction, whole_of(from, a), whole_of(from, b)));
}

Bits after_atomic(const ir::Instruction& atomic, Bits old, Bits value, Bits expected) {
    const auto type = atomic.type;
    switch (atomic.immediate) {
    case QUERN_ATOMIC_ADD: return evaluate({QUERN_OP_ADD, type}, type, {old, value});
    case QUERN_ATOMIC_MIN: return whole_of(type, value) < whole_of(type, old) ? value : old;
    case QUERN_ATOMIC_MAX: return whole_of(type, value) > whole_of(type, old) ? value : old;
    case QUERN_ATOMIC_AND: return old & value;
    case QUERN_ATOMIC_OR: return old | value;
    case QUERN_ATOMIC_XOR: return old ^ value;
    case QUERN_ATOMIC_EXCHANGE: return value;
    default: return old == expected ? value : old;
    }
}

} // namespace quern::testing
