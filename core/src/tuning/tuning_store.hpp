#pragma once

#include "system/disk_cache.hpp"
#include "system/process_life.hpp"

#include <quern/runtime_options.hpp>

#include <map>

namespace quern::detail {

class DeviceState;

/// A provider's best for a class of shapes, or that of a user's own variants.
struct Tuned {
    std::string provider;
    /// It tells apart the builds of the code that was measured.
    std::string stamp;
    std::string variant;
    double seconds = 0;
    /// If not empty, why none of its variants may run.
    std::string failure;
};

/// What was measured on this machine, by this runtime or by any other that shares its cache.
class TuningStore {
public:
    explicit TuningStore(const RuntimeOptions& options);

    /// `name` is an operation's or a kernel's. Empty where nothing is known, or may be used.
    std::vector<Tuned> find(const DeviceState& device, std::string_view name,
                            std::string_view shape_class);
    /// Replaces what was known. Returns whether it reached the disk.
    bool keep(const DeviceState& device, std::string_view name, std::string_view shape_class,
              const std::vector<Tuned>& record);
    std::size_t forget(const DeviceState& device, std::string_view prefix);

    /// Changes with `keep` and `forget`, and is never that of another store.
    std::uint64_t epoch() const { return epoch_; }

private:
    DiskCache cache_;
    bool is_used_;
    std::atomic<std::uint64_t> epoch_;
    DataMutex mutex_;
    /// The records that the disk did not take.
    std::map<std::string, std::string> unsaved_;
};

} // namespace quern::detail
