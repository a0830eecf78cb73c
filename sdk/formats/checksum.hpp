#pragma once

#include "byte_source.hpp"

#include <zlib.h>

namespace quern::formats {

/// The CRC-32 of the bytes, after those that gave `earlier`.
inline std::uint32_t checksum_of(std::string_view bytes, std::uint32_t earlier = 0) {
    if (bytes.empty()) return earlier;
    return crc32_z(earlier, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

/// The same for a stretch of a file, which is read piece by piece.
inline std::uint32_t checksum_of(const ByteSource& file, std::uint64_t offset, std::uint64_t count,
                                 const Control& control = {}) {
    constexpr std::uint64_t piece = 1U << 20;
    std::uint32_t sum = 0;
    for (std::uint64_t done = 0; done < count; done += piece) {
        control.report(static_cast<double>(done) / static_cast<double>(count));
        sum = checksum_of(file.bytes(offset + done, std::min(piece, count - done)), sum);
    }
    return sum;
}

} // namespace quern::formats
