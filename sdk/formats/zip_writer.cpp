#include "checksum.hpp"
#include "zip.hpp"

#include <optional>
#include <zlib.h>

namespace quern::formats {
namespace {

/// Little-endian numbers, each given as its size in bytes and its value.
std::string zip_fields(std::initializer_list<std::pair<int, std::uint64_t>> fields) {
    std::string bytes;
    for (const auto& [size, value] : fields)
        for (int i = 0; i < size; ++i) bytes += static_cast<char>(value >> (8 * i));
    return bytes;
}

constexpr std::uint64_t zip64_version = 45;

/// What a member's header and its entry in the directory share, up to the name's size.
std::string description(const ZipEntry& entry, bool has_wide_sizes) {
    constexpr std::uint64_t name_is_utf8 = 1U << 11;
    constexpr std::uint64_t first_day_of_1980 = 0x21'0000;
    return zip_fields({{2, zip64_version},
                       {2, name_is_utf8},
                       {2, entry.method},
                       {4, first_day_of_1980},
                       {4, entry.crc},
                       {4, has_wide_sizes ? zip::see_zip64 : entry.packed_size},
                       {4, has_wide_sizes ? zip::see_zip64 : entry.size},
                       {2, entry.name.size()}});
}

/// As NumPy's, it is always zip64's.
std::string member_header(const ZipEntry& entry) {
    const auto wide =
        zip_fields({{2, zip::zip64_tag}, {2, 16}, {8, entry.size}, {8, entry.packed_size}});
    return std::string(zip::member_magic) + description(entry, true) +
           zip_fields({{2, wide.size()}}) + entry.name + wide;
}

std::string directory_entry(const ZipEntry& entry) {
    constexpr std::uint64_t made_on_unix = 3U << 8;
    constexpr std::uint64_t plain_file = 0100644U << 16;
    const bool is_wide =
        std::max({entry.size, entry.packed_size, entry.header_offset}) >= zip::see_zip64;
    const auto wide = !is_wide ? ""
                               : zip_fields({{2, zip::zip64_tag},
                                             {2, 24},
                                             {8, entry.size},
                                             {8, entry.packed_size},
                                             {8, entry.header_offset}});
    return std::string(zip::entry_magic) + zip_fields({{2, made_on_unix | zip64_version}}) +
           description(entry, is_wide) +
           zip_fields({{2, wide.size()},
                       {6, 0}, // comment, disk and internal attributes
                       {4, plain_file},
                       {4, is_wide ? zip::see_zip64 : entry.header_offset}}) +
           entry.name + wide;
}

/// Keeps its output, since a member's header states its packed size.
class Deflater {
public:
    Deflater() {
        if (deflateInit2(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -MAX_WBITS, 8,
                         Z_DEFAULT_STRATEGY) != Z_OK)
            throw std::bad_alloc();
    }
    Deflater(const Deflater&) = delete;
    Deflater& operator=(const Deflater&) = delete;
    ~Deflater() { deflateEnd(&stream_); }

    void add(std::string_view bytes, int flush) {
        stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
        stream_.avail_in = static_cast<uInt>(bytes.size());
        std::array<char, 1U << 14> room{};
        for (bool is_full = true; is_full; is_full = stream_.avail_out == 0) {
            stream_.next_out = reinterpret_cast<Bytef*>(room.data());
            stream_.avail_out = room.size();
            deflate(&stream_, flush);
            blocks.emplace_back(room.data(), room.size() - stream_.avail_out);
        }
    }

    std::vector<std::string> blocks;

private:
    z_stream stream_{};
};

template <class Parts> std::uint64_t total_size(const Parts& parts) {
    std::uint64_t size = 0;
    for (const auto& part : parts) size += part.size();
    return size;
}

template <class Function>
void for_each_block(std::span<const std::string_view> parts, const Control& control,
                    const Function& function) {
    constexpr std::size_t block = 1U << 20;
    const auto total = static_cast<double>(total_size(parts));
    for (std::size_t before = 0; const auto part : parts) {
        for (std::size_t done = 0; done < part.size(); done += block) {
            control.report(static_cast<double>(before + done) / total);
            function(part.substr(done, block));
        }
        before += part.size();
    }
}

} // namespace

void ZipWriter::add(const std::string& name, std::span<const std::string_view> parts, bool compress,
                    const Control& control) {
    ZipEntry entry{.name = name,
                   .method = compress ? zip::deflated : zip::stored,
                   .size = total_size(parts),
                   .header_offset = written_};
    std::optional<Deflater> deflater;
    if (compress) deflater.emplace();
    const double packing_share = compress ? 0.9 : 0.3;
    for_each_block(parts, control.part(0, packing_share), [&](std::string_view block) {
        entry.crc = checksum_of(block, static_cast<std::uint32_t>(entry.crc));
        if (deflater) deflater->add(block, Z_NO_FLUSH);
    });
    std::vector<std::string_view> packed(parts.begin(), parts.end());
    if (deflater) {
        deflater->add({}, Z_FINISH);
        packed.assign(deflater->blocks.begin(), deflater->blocks.end());
    }
    entry.packed_size = total_size(packed);
    write(member_header(entry));
    for_each_block(packed, control.part(packing_share, 1),
                   [&](std::string_view block) { write(block); });
    directory_ += directory_entry(entry);
    ++count_;
}

void ZipWriter::commit() {
    const auto offset = written_;
    const std::uint64_t size = directory_.size();
    write(directory_);
    const auto short_count = std::min<std::uint64_t>(count_, 0xFFFF);
    if (short_count == 0xFFFF || written_ >= zip::see_zip64) {
        write(zip::end64_magic);
        write(zip_fields({{8, 44}, {2, zip64_version}, {2, zip64_version}, {8, 0}}));
        write(zip_fields({{8, count_}, {8, count_}, {8, size}, {8, offset}}));
        write(zip::locator_magic);
        write(zip_fields({{4, 0}, {8, offset + size}, {4, 1}}));
    }
    write(zip::end_magic);
    write(zip_fields({{4, 0},
                      {2, short_count},
                      {2, short_count},
                      {4, std::min(size, zip::see_zip64)},
                      {4, std::min(offset, zip::see_zip64)},
                      {2, 0}}));
    file_.commit();
}

void ZipWriter::write(std::string_view bytes) {
    file_.write(bytes);
    written_ += bytes.size();
}

} // namespace quern::formats
