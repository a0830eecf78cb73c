#include "checksum.hpp"
#include "zip.hpp"

#include <zlib.h>

namespace quern::formats {

/// One pass over a member, from its start.
class ZipMember::Cursor {
public:
    static constexpr std::size_t block = 1U << 18;

    explicit Cursor(const ZipMember& member)
        : member_(member), offset_(packed_offset(member.file_, member.entry_)),
          packed_left_(member.entry_.packed_size) {
        if (inflateInit2(&stream_, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
    }
    Cursor(const Cursor&) = delete;
    Cursor& operator=(const Cursor&) = delete;
    ~Cursor() { inflateEnd(&stream_); }

    std::uint64_t position() const { return position_; }

    /// Up to a block.
    void take(char* target, std::size_t count) {
        const auto got = unpack(target, count);
        position_ += got;
        if (got < count)
            refuse(
                message("it holds {} bytes, not the {} that it claims", position_, member_.size()));
        crc_ = checksum_of({target, count}, crc_);
    }

    void require_end() {
        if (char more = 0; unpack(&more, 1) > 0)
            refuse(message("it holds more than the {} bytes that it claims", member_.size()));
        if (crc_ != member_.entry_.crc) refuse("its checksum does not match");
    }

private:
    std::size_t read_packed(char* target, std::size_t most) {
        const auto count = std::min<std::uint64_t>(most, packed_left_);
        member_.file_.read(offset_, target, count, {});
        offset_ += count;
        packed_left_ -= count;
        return count;
    }

    std::size_t unpack(char* target, std::size_t count) {
        if (member_.entry_.method == zip::stored) return read_packed(target, count);
        stream_.next_out = reinterpret_cast<Bytef*>(target);
        stream_.avail_out = static_cast<uInt>(count);
        while (stream_.avail_out > 0) {
            if (stream_.avail_in == 0) {
                input_.resize(std::min<std::uint64_t>(block, packed_left_));
                stream_.next_in = reinterpret_cast<Bytef*>(input_.data());
                stream_.avail_in = static_cast<uInt>(read_packed(input_.data(), input_.size()));
            }
            const auto status = inflate(&stream_, Z_NO_FLUSH);
            if (status == Z_STREAM_END) break;
            if (status == Z_MEM_ERROR) throw std::bad_alloc();
            if (status != Z_OK)
                refuse(message("it cannot be unpacked ({})",
                               stream_.msg ? stream_.msg : "its data end too early"));
        }
        return count - stream_.avail_out;
    }

    [[noreturn]] void refuse(const std::string& why) const {
        throw FileError("{} is damaged: {}", member_.name(), why);
    }

    const ZipMember& member_;
    std::uint64_t offset_;
    std::uint64_t packed_left_;
    std::uint64_t position_ = 0;
    std::uint32_t crc_ = 0;
    z_stream stream_{};
    std::string input_;
};

ZipMember::ZipMember(const InputFile& file, ZipEntry entry, std::string name)
    : file_(file), entry_(std::move(entry)), name_(std::move(name)) {
    if (entry_.is_encrypted) throw FileError("{} is encrypted. Unpack it with unzip", name_);
    if (entry_.method != zip::stored && entry_.method != zip::deflated)
        throw FileError("{} is compressed by zip method {}, but quern reads only deflate. Save it "
                        "with numpy.savez_compressed",
                        name_, entry_.method);
    // At best, deflate spends 2 bits on a run of 258 bytes.
    const auto most_growth = entry_.method == zip::stored ? 1 : 258 * 4;
    if (entry_.size / most_growth > entry_.packed_size)
        throw FileError("{} is damaged: its {} bytes cannot hold the {} that it claims", name_,
                        entry_.packed_size, entry_.size);
}

ZipMember::~ZipMember() = default;

void ZipMember::seek(std::uint64_t offset, const Control& control) const {
    if (!cursor_ || cursor_->position() > offset) cursor_ = std::make_unique<Cursor>(*this);
    for (std::string skipped; cursor_->position() < offset;) {
        control.report(static_cast<double>(cursor_->position()) / static_cast<double>(offset));
        skipped.resize(std::min<std::uint64_t>(Cursor::block, offset - cursor_->position()));
        cursor_->take(skipped.data(), skipped.size());
    }
}

void ZipMember::read(std::uint64_t offset, char* target, std::size_t count,
                     const Control& control) const {
    seek(offset, {control.stop});
    for (std::size_t done = 0; done < count; done += Cursor::block) {
        control.report(static_cast<double>(done) / static_cast<double>(count));
        cursor_->take(target + done, std::min(Cursor::block, count - done));
    }
}

void ZipMember::verify(const Control& control) const {
    seek(size(), control);
    cursor_->require_end();
}

} // namespace quern::formats
