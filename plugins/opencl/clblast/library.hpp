// The one way into CLBlast, whose caches belong to the whole process.
#pragma once

#include "opencl/status.hpp"

#include <clblast.h>
#include <mutex>

namespace quern::opencl {

inline std::mutex clblast_mutex;

/// Runs a call that returns CLBlast's status, and throws if it fails. Calls take turns, since
/// threads that make the same first call would each spend seconds building its kernels.
template <class Function> void call_clblast(std::string_view name, const Function& function) {
    const std::scoped_lock lock(clblast_mutex);
    // CLBlast passes OpenCL's codes on, and has its own below -1000.
    check(static_cast<cl_int>(function()), name);
}

} // namespace quern::opencl
