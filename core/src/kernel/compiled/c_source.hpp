#pragma once

#include "kernel/compiled/instruction_set.hpp"
#include "kernel/compiled/vectorise.hpp"

namespace quern::kernel::ir {

/// The entry point of a compiled kernel. It runs the groups from `first` up to `last`, counted
/// along the first axis first. The workspace is its alone meanwhile, and is aligned to 64 bytes.
/// The `value` of an f32 argument begins with a float.
using CEntry = void (*)(const quern_argument* arguments, const std::uint64_t* groups,
                        std::uint64_t first, std::uint64_t last, void* workspace);
/// The name of a 64-bit constant beside it.
inline constexpr const char* workspace_bytes_symbol = "workspace_bytes";

/// C with the vector extensions of gcc and clang, which needs no header.
std::string c_source(const GangProgram& gangs, InstructionSet set);

} // namespace quern::kernel::ir
