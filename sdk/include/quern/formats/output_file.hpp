#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace quern::formats {

/// A file that appears whole or not at all: until `commit`, an earlier one stays as it was. It
/// follows symbolic links and keeps the earlier file's permissions. A pipe or a device is written
/// to directly.
class OutputFile {
public:
    explicit OutputFile(std::filesystem::path path);
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;
    ~OutputFile();

    void write(std::string_view bytes);
    void commit();

private:
    void open_draft();
    void write_through(std::string_view bytes);
    [[noreturn]] void fail() const;

    std::filesystem::path path_;
    /// Where the links lead. Empty for a pipe or a device.
    std::filesystem::path target_;
    /// Empty while the draft has no name.
    std::filesystem::path draft_;
    int descriptor_ = -1;
    std::string buffer_;
};

/// Throws what opening an OutputFile would, and leaves nothing behind. Call it before long work.
void require_writable(const std::filesystem::path& path);

} // namespace quern::formats
