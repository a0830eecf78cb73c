#pragma once

#include "byte_source.hpp"

#include <cstdio>
#include <ctime>
#include <filesystem>
#include <memory>
#include <optional>

namespace quern::formats {

/// A file of known size. A pipe is read to its end on opening, so that it has one too.
class InputFile final : public ByteSource {
public:
    InputFile(const std::filesystem::path& path, const Control& control);

    const std::string& name() const override { return name_; }
    std::uint64_t size() const override { return size_; }
    void read(std::uint64_t offset, char* target, std::size_t count,
              const Control& control) const override;
    /// Whether the file itself was written to since it was opened. Another file may take its name.
    bool has_changed() const;

private:
    void drain_pipe(const Control& control);
    [[noreturn]] void fail() const;

    std::string name_;
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream_{nullptr, std::fclose};
    std::uint64_t size_ = 0;
    /// Of a regular file.
    std::optional<std::timespec> modified_;
    std::string piped_;
};

} // namespace quern::formats
