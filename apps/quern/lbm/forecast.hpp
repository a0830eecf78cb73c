// What is told before a run starts.
#pragma once

#include "lbm/job.hpp"

namespace quern::command::flows {

/// The lattice's numbers, the method and the memory.
Result describe_lattice(const Job& job);

/// The same, and the time that the steps after `first_step` should take. That is from a trial of a
/// few steps on an empty block, of the flow's size or about as large as the caches cannot hold.
Result forecast(const Job& job, Index first_step);

} // namespace quern::command::flows
