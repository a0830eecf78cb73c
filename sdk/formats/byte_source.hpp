#pragma once

#include <quern/control.hpp>

#include <algorithm>

namespace quern::formats {

/// A value as it lies in memory.
template <class T> std::string_view bytes_of(const T& value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// Bytes of known size: a file, or a member of an archive.
class ByteSource {
public:
    virtual ~ByteSource() = default;

    /// For messages.
    virtual const std::string& name() const = 0;
    virtual std::uint64_t size() const = 0;
    /// Throws if they end before `count` bytes are read.
    virtual void read(std::uint64_t offset, char* target, std::size_t count,
                      const Control& control) const = 0;

    /// Up to `count` bytes.
    std::string bytes(std::uint64_t offset, std::uint64_t count,
                      const Control& control = {}) const {
        std::string content(offset < size() ? std::min(count, size() - offset) : 0, '\0');
        if (!content.empty()) read(offset, content.data(), content.size(), control);
        return content;
    }
};

} // namespace quern::formats
