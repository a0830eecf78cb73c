#pragma once

#include <filesystem>
#include <optional>

namespace quern::detail {

/// Entries in a folder that is private to the user, and that processes may share. An entry holds
/// its whole key and a checksum, so a damaged one reads as missing. Nothing here fails: where the
/// folder cannot be used, there is no cache.
class DiskCache {
public:
    DiskCache(const std::filesystem::path& root, std::string_view section,
              std::uintmax_t max_bytes);

    std::optional<std::string> read(std::string_view key) const;
    /// Drops the oldest entries where the folder has outgrown its limit.
    bool write(std::string_view key, std::string_view content) const;

private:
    std::filesystem::path file_of(std::string_view key) const;
    bool is_private() const;
    void prune() const;

    std::filesystem::path folder_;
    std::uintmax_t max_bytes_;
};

} // namespace quern::detail
