// The files that tell the ICD loader of drivers. It skips a bad one in silence, so they are read
// again here to give a reason.
#pragma once

#include <string>
#include <vector>

namespace quern::opencl {

/// The folders, files and environment variables that decide which devices there are.
std::vector<std::string> driver_settings();

/// A line for each registered driver that cannot be loaded. Call it after the loader has run.
std::vector<std::string> driver_problems(bool has_platforms);

} // namespace quern::opencl
