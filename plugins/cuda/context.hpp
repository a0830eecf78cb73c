#pragma once

#include <quern/host.hpp>

#include <memory>

namespace quern::cuda {

/// Opens a device. Its queues are CUstreams, its events CUevents and its memory CUdeviceptrs.
std::unique_ptr<Context> open_context(Host host, int index);

} // namespace quern::cuda
