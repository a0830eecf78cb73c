#pragma once

#include "kernel/compiled/instruction_set.hpp"
#include "kernel/compiled/shared_library.hpp"
#include "system/disk_cache.hpp"
#include "system/process_life.hpp"

#include <quern/runtime_options.hpp>

namespace quern::detail {

/// The system's C compiler, behind a cache on disk. Thread-safe.
class CCompiler {
public:
    CCompiler(const RuntimeOptions& options, kernel::ir::InstructionSet set);

    /// Throws Unavailable if there is no compiler, or if it fails.
    SharedLibrary build(const std::string& name, const std::string& source);

private:
    struct Built {
        std::string image;
        SharedLibrary library;
    };

    Built compile(const std::filesystem::path& compiler, const std::string& source,
                  const ScratchFolder& scratch, std::chrono::milliseconds limit);
    [[noreturn]] void give_up(const std::string& reason);

    const RuntimeOptions& options_;
    /// Empty for the first that is on the search path.
    std::string wanted_;
    std::string search_path_;
    std::vector<std::string> flags_;
    DiskCache cache_;
    DataMutex mutex_;
    /// Why the compiler is not started again. Empty while it is.
    std::string defect_;
};

} // namespace quern::detail
