#pragma once

#include <quern/provider.hpp>

namespace quern::detail {

class RuntimeState;

/// The last resort on any device: copies to the host, computes there and copies back.
std::shared_ptr<AlgorithmProvider> make_via_host(RuntimeState& runtime);

} // namespace quern::detail
