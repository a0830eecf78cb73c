// Loops on the runtime's threads.
#pragma once

#include <quern/control.hpp>
#include <quern/lbm/velocity_set.hpp>

namespace quern::lbm::geometry {

/// Calls `work` for 0 to count - 1, in any order. Progress is reported on the calling thread.
void for_each_index(Index count, const std::function<void(Index)>& work,
                    const Control& control = {});

/// Calls `work` for each line of cells along `axis` through the region, with the line's cell on
/// the domain's first side.
void for_each_row(const Region& region, std::size_t axis,
                  const std::function<void(const Cell&)>& work, const Control& control);

} // namespace quern::lbm::geometry
