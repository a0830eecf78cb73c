#pragma once

#include <quern/nbody/simulation_options.hpp>

namespace quern::command::gravity {

/// The force of `--force`: an acceleration in NumPy's notation, of x and v (n x 3), m and r (n x 1)
/// and t. Its name is its text.
nbody::Force force_from(const std::string& text);

} // namespace quern::command::gravity
