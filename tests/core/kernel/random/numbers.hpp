// The oracle's arithmetic, done in types so wide that nothing wraps before the end.
#pragma once

#include "core/kernel/random/random_kernel.hpp"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

namespace quern::testing {

__extension__ using Whole = __int128;
using Real = long double;

Whole whole_of(ir::Type type, Bits bits);
Real real_of(ir::Type type, Bits bits);
/// Wraps. An index that does not fit in 32 bits is the generator's mistake, and throws.
Bits whole_as(ir::Type type, Whole number);
/// Rounds.
Bits real_as(ir::Type type, Real number);

struct Function {
    std::string_view name;
    std::size_t arity;
    /// What OpenCL 1.2 allows, or the 4 of glibc's vector functions if that is more. 0 if exact.
    int ulps;
    float (*on_floats)(float, float, float);
    double (*on_doubles)(double, double, double);
    Real (*on_reals)(Real, Real, Real);
};
std::span<const Function> functions();

/// One lane of an instruction from NEGATE to TO_HALF, whose first operand has the type `from`.
Bits evaluate(const ir::Instruction& instruction, ir::Type from, std::array<Bits, 3> operands);

/// What an atomic leaves in memory.
Bits after_atomic(const ir::Instruction& atomic, Bits old, Bits value, Bits expected);

} // namespace quern::testing
