#include "kernel/interpreter/ramp.hpp"

namespace quern::kernel::interpreter {
namespace {

struct Bounds {
    std::int64_t least;
    std::int64_t most;
};

/// Nothing if a thread's index might have wrapped.
std::optional<Bounds> bounds_of(const Ramp& ramp, const GroupSize& size, int bits) {
    const auto is_small = [](std::uint64_t number, unsigned digits) {
        return (number + (1ULL << digits)) >> (digits + 1) == 0;
    };
    if (!is_small(ramp.first, 60)) return std::nullopt;
    Bounds bounds{static_cast<std::int64_t>(ramp.first), static_cast<std::int64_t>(ramp.first)};
    for (std::size_t axis = 0; axis < 3; ++axis) {
        if (!is_small(ramp.slopes[axis], 40)) return std::nullopt;
        const auto rise = static_cast<std::int64_t>(ramp.slopes[axis] * (size[axis] - 1));
        (rise < 0 ? bounds.least : bounds.most) += rise;
    }
    if (bits == 32 && (bounds.least < INT32_MIN || bounds.most > INT32_MAX)) return std::nullopt;
    return bounds;
}

std::optional<Ramp> compared(quern_opcode opcode, Bounds a, Bounds b) {
    const auto known = [](bool truth) { return std::optional(Ramp{truth ? 1U : 0U}); };
    const bool is_equality = opcode == QUERN_OP_EQUAL || opcode == QUERN_OP_NOT_EQUAL;
    if (a.most < b.least) return known(opcode != QUERN_OP_EQUAL);
    if (a.least > b.most) return known(opcode == QUERN_OP_NOT_EQUAL);
    if (is_equality) return std::nullopt;
    if (opcode == QUERN_OP_LESS) return a.least == b.most ? known(false) : std::nullopt;
    return a.most == b.least ? known(true) : std::nullopt;
}

/// A row and column from a position stay ramps while the whole group is in one row.
std::optional<Ramp> divided(const Ramp& a, Bounds bounds, std::uint64_t divisor, bool remainder) {
    if (bounds.least < 0 || static_cast<std::int64_t>(divisor) <= 0) return std::nullopt;
    const auto quotient = static_cast<std::uint64_t>(bounds.least) / divisor;
    if (static_cast<std::uint64_t>(bounds.most) - quotient * divisor >= divisor)
        return std::nullopt;
    return remainder ? a + Ramp{0 - quotient * divisor} : Ramp{quotient};
}

} // namespace

std::optional<Ramp> combined(quern_opcode opcode, const Ramp& a, const Ramp& b,
                             const GroupSize& size, int bits) {
    if (opcode == QUERN_OP_ADD) return a + b;
    if (opcode == QUERN_OP_SUBTRACT) return a + b * ~0ULL;
    if (opcode == QUERN_OP_MULTIPLY && a.is_flat()) return b * a.first;
    if (opcode == QUERN_OP_MULTIPLY && b.is_flat()) return a * b.first;
    if (opcode == QUERN_OP_SHIFT_LEFT && b.is_flat()) return a * (1ULL << b.first);

    const auto left = bounds_of(a, size, bits);
    const auto right = bounds_of(b, size, bits);
    if (!left || !right) return std::nullopt;
    if (opcode >= QUERN_OP_EQUAL && opcode <= QUERN_OP_LESS_EQUAL)
        return compared(opcode, *left, *right);
    if (a.is_flat() || !b.is_flat()) return std::nullopt;
    if (opcode == QUERN_OP_DIVIDE || opcode == QUERN_OP_REMAINDER)
        return divided(a, *left, b.first, opcode == QUERN_OP_REMAINDER);
    if (opcode == QUERN_OP_SHIFT_RIGHT) return divided(a, *left, 1ULL << b.first, false);
    if (opcode == QUERN_OP_AND && std::has_single_bit(b.first + 1))
        return divided(a, *left, b.first + 1, true);
    return std::nullopt;
}

} // namespace quern::kernel::interpreter
