#include "growing_file.hpp"
#include "checksum.hpp"
#include "input_file.hpp"

#include <quern/formats/output_file.hpp>

#include <fcntl.h>
#include <unistd.h>

namespace quern::formats {

GrowingFile::GrowingFile(std::filesystem::path path, Frame frame, std::string key,
                         const SavedState* resumed)
    : path_(std::move(path)), frame_(std::move(frame)), key_(std::move(key)),
      head_bytes_(std::ssize(head(0))) {
    if (std::error_code ignored; exists(path_, ignored) && !is_regular_file(path_, ignored))
        throw FileError("cannot write {}: it is no ordinary file", path_);
    if (!resumed || !resume(*resumed)) {
        OutputFile first(path_);
        first.write(head(0) + frame_.tail);
        first.commit();
    }
    descriptor_ = ::open(path_.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor_ < 0) fail();
    if (cut_back()) return;
    const int cause = errno;
    ::close(descriptor_);
    errno = cause;
    fail();
}

GrowingFile::~GrowingFile() { ::close(descriptor_); }

bool GrowingFile::resume(const SavedState& state) {
    if (!state.has(key_ + "file") || state.get<std::string>(key_ + "file") != path_.filename())
        return false;
    const auto integer = [&](const char* name) { return state.get<Index>(key_ + name); };
    reached_.records = integer("records");
    if (std::error_code ignored; !exists(path_, ignored)) return false;
    const InputFile file(path_, {});
    const Extent saved{reached_.records, integer("rows"), integer("bytes"),
                       static_cast<std::uint32_t>(integer("checksum")),
                       state.get<double>(key_ + "time")};
    if (saved.bytes < 0 || static_cast<Index>(file.size()) - head_bytes_ < saved.bytes ||
        checksum_of(file, head_bytes_, saved.bytes) != saved.checksum)
        throw FileError("cannot continue {}: it does not hold what had been written when {} was "
                        "made. Move it away, or name another file",
                        path_, state.source);
    reached_ = saved;
    return true;
}

void GrowingFile::append(
    double time, Index rows,
    const std::function<void(const std::function<void(std::string_view)>&)>& fill) {
    Extent next{reached_.records + 1, reached_.rows + rows, reached_.bytes, reached_.checksum,
                time};
    std::string pending;
    // A record and the tail go in one call, so that a kill does not come between them.
    const auto flush = [&] {
        const Index offset = head_bytes_ + next.bytes;
        next.bytes += std::ssize(pending);
        next.checksum = checksum_of(pending, next.checksum);
        pending += frame_.tail;
        if (!write_at(offset, pending)) fail();
        pending.clear();
    };
    try {
        fill([&](std::string_view bytes) {
            pending += bytes;
            if (pending.size() > 1U << 22) flush();
        });
        flush();
        if (!write_at(0, head(next.rows))) fail();
    } catch (...) {
        cut_back();
        throw;
    }
    reached_ = next;
}

void GrowingFile::save(SavedState& state) const {
    if (::fsync(descriptor_) != 0 && errno != EINVAL) fail();
    state.items[key_ + "file"] = path_.filename().string();
    state.items[key_ + "records"] = reached_.records;
    state.items[key_ + "rows"] = reached_.rows;
    state.items[key_ + "bytes"] = reached_.bytes;
    state.items[key_ + "checksum"] = Index{reached_.checksum};
    state.items[key_ + "time"] = reached_.time;
}

bool GrowingFile::write_at(Index offset, std::string_view bytes) const {
    while (!bytes.empty()) {
        const auto count = ::pwrite(descriptor_, bytes.data(), bytes.size(), offset);
        if (count < 0 && errno != EINTR) return false;
        bytes.remove_prefix(std::max<ssize_t>(count, 0));
        offset += std::max<ssize_t>(count, 0);
    }
    return true;
}

bool GrowingFile::cut_back() const {
    const Index end = head_bytes_ + reached_.bytes;
    return write_at(0, head(reached_.rows)) && write_at(end, frame_.tail) &&
           ::ftruncate(descriptor_, end + std::ssize(frame_.tail)) == 0;
}

void GrowingFile::fail() const {
    throw FileError("cannot write {}: {}", path_, std::generic_category().message(errno));
}

void make_folders_for(const std::filesystem::path& path) {
    std::error_code error;
    if (path.has_parent_path()) create_directories(path.parent_path(), error);
    if (error)
        throw FileError("cannot make the folder {}: {}", path.parent_path(), error.message());
}

} // namespace quern::formats
