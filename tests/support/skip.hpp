#pragma once

#include <filesystem>
#include <iostream>

/// Ends a test before its first assertion, and makes CTest list it as skipped.
#define SKIP_UNLESS(condition, reason)                                                             \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            std::cout << "SKIPPED: " << (reason) << '\n';                                          \
            return;                                                                                \
        }                                                                                          \
    } while (false)

namespace quern::testing {

/// Public data sets, which are kept beside the checkout and may be absent.
inline std::filesystem::path outside_data(const std::filesystem::path& name) {
    return std::filesystem::path(QUERN_SOURCE_DIR) / "../shared/data" / name;
}

} // namespace quern::testing
