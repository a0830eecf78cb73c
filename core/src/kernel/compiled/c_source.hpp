#pragma once

#include "kernel/compiled/c_entry.hpp"
#include "kernel/compiled/instruction_set.hpp"

namespace quern::kernel::ir {

/// C with the vector extensions of gcc and clang, which needs no header.
std::string c_source(const GangProgram& gangs, InstructionSet set);

} // namespace quern::kernel::ir
