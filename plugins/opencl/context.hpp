#pragma once

#include "opencl/devices.hpp"

#include <quern/context.hpp>

#include <memory>

namespace quern::opencl {

/// Memory is a cl_mem, a queue an in-order cl_command_queue, and an event a cl_event.
std::unique_ptr<Context> open_context(const FoundDevice& device);

} // namespace quern::opencl
