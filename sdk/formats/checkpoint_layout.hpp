// What the writer and the reader of checkpoints agree on. docs/checkpoints.md describes it.
#pragma once

#include "checksum.hpp"

#include <quern/saved_state.hpp>

#include <bit>

namespace quern::formats::checkpoint {

static_assert(std::endian::native == std::endian::little, "checkpoints are little-endian");

/// As PNG's does, it shows a transfer that has changed line ends or cleared the high bit.
inline constexpr std::string_view signature = "\x89quern state\r\n\x1a\n";
/// A file states the earliest version that can hold its items. The second has streamed tensors.
inline constexpr std::uint32_t first_version = 1;
inline constexpr std::uint32_t version = 2;

/// It follows the signature.
struct Header {
    std::uint32_t version;
    /// Of the two sizes.
    std::uint32_t checksum;
    std::uint64_t directory_bytes;
    std::uint64_t file_bytes;

    std::uint32_t expected_checksum() const {
        return checksum_of(bytes_of(std::array{directory_bytes, file_bytes}));
    }
};
inline constexpr std::size_t directory_offset = signature.size() + sizeof(Header);
inline constexpr std::size_t checksum_bytes = sizeof(std::uint32_t);

/// In the order of SavedState::Item.
enum class Kind : Index { integer, real, text, tensor, streamed_tensor };

inline constexpr Index piece_bytes = Index{1} << 22;

} // namespace quern::formats::checkpoint
