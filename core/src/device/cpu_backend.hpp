#pragma once

#include <quern/backend.hpp>

namespace quern::detail {

/// The one `cpu` device. Its work is done when a call returns.
std::shared_ptr<Backend> make_cpu_backend(Host host);

} // namespace quern::detail
