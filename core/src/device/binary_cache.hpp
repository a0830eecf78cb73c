#pragma once

#include "system/disk_cache.hpp"

#include <quern/context.hpp>
#include <quern/device_info.hpp>
#include <quern/runtime_options.hpp>

namespace quern::detail {

/// One device's compiled kernels on disk. Thread-safe.
class BinaryCache {
public:
    BinaryCache(const RuntimeOptions& options, const DeviceInfo& device);

    /// Loads the kernel or, where there is no binary that the driver takes, compiles and keeps it.
    KernelHandle compile(Context& driver, const std::string& source,
                         const std::string& entry) const;

private:
    DiskCache cache_;
    std::string device_;
};

} // namespace quern::detail
