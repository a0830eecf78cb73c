#pragma once

#include <filesystem>
#include <optional>
#include <vector>

namespace quern::detail {

/// Entries in a folder that is private to the user, and that processes may share. An entry holds
/// its whole key and a checksum, so a damaged one reads as missing. Nothing here fails: where the
/// folder cannot be used, there is no cache.
class DiskCache {
public:
    DiskCache(const std::filesystem::path& root, std::string_view section,
              std::uintmax_t max_bytes);

    /// Counts as a use of the entry.
    std::optional<std::string> read(std::string_view key) const;
    /// Drops the entries that were used longest ago, where the folder has outgrown its limit.
    bool write(std::string_view key, std::string_view content) const;
    /// Removes the entries whose keys begin so, and returns those keys.
    std::vector<std::string> erase(std::string_view prefix) const;

private:
    std::filesystem::path folder_;
    std::uintmax_t max_bytes_;
};

} // namespace quern::detail
