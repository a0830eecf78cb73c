#pragma once

#include "kernel/passes.hpp"

namespace quern::kernel::interpreter {

/// A lowered program, with one instruction on each line: `%7 = add f32 %5, 1.5`.
std::string listing(const ir::Program& program);

} // namespace quern::kernel::interpreter
