// The C functions that generated code calls, as patterns for any type.
#pragma once

#include "kernel/compiled/instruction_set.hpp"

namespace quern::kernel::ir {

/// What a function is wanted for.
struct CTarget {
    InstructionSet set;
    bool fast_math;
    DType index_lane;
    /// Whether it runs on `cpu`. A back end's device may lack `vector_maths_library`, and f64.
    bool is_host;

    /// The instructions that apply to a type: none of x86's unless it fills a register.
    InstructionSet set_for(Type type) const {
        return type.lanes * type.scalar.size() >= 16 ? set : InstructionSet::generic;
    }
};

/// A pattern may hold:
///  - `$V`, the type; `$T`, its lane; `$M` and `$I`, masks and indices with as many lanes; `$D`, as
///    many doubles; `$H`, the bits of as many halves; `$U`, the type at any alignment;
///  - `$N`, the number of lanes; `$B`, a lane's bytes; `$A`, a number with a bit for each lane;
///  - `$F`, the ending of a C function on `$T`; `$S`, that of an x86 instruction;
///  - `@name`, another function on `$V`, and `@I:name`, one on `$I` or another such type;
///  - text between backticks, which is repeated for each lane with `#` for its number.
struct CFunction {
    std::string result;
    std::string parameters;
    std::string body;
};

/// One of the functions on memory, masks and integers, or one that MATH may name.
CFunction c_function(std::string_view name, Type type, const CTarget& target);
CFunction c_maths_function(std::string_view name, Type type, const CTarget& target);
/// The name of the function that does an ATOMIC.
std::string c_atomic_name(std::uint64_t kind, bool is_shared, bool is_joint);

} // namespace quern::kernel::ir
