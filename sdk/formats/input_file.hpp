#pragma once

#include <quern/control.hpp>

#include <cstdio>
#include <filesystem>
#include <memory>

namespace quern::formats {

/// A file of known size. A pipe is read to its end on opening, so that it has one too.
class InputFile {
public:
    InputFile(const std::filesystem::path& path, const Control& control);

    const std::string& name() const { return name_; }
    std::uint64_t size() const { return size_; }

    /// Throws if the file ends before `count` bytes are read.
    void read(std::uint64_t offset, char* target, std::size_t count, const Control& control) const;
    /// Up to `count` bytes.
    std::string bytes(std::uint64_t offset, std::uint64_t count, const Control& control = {}) const;

private:
    void drain_pipe(const Control& control);
    [[noreturn]] void fail() const;

    std::string name_;
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream_{nullptr, std::fclose};
    std::uint64_t size_ = 0;
    std::string piped_;
};

} // namespace quern::formats
