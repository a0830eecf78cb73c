#pragma once

#include "device/interface.hpp"

namespace stand_in {

/// Runs a kernel's blocks one after another, and throws a Refusal if a thread faults or the block
/// can never go on. One call at a time.
void run_grid(const Entry& entry, void* const* arguments, uint3 grid_size, uint3 block_size);

} // namespace stand_in
