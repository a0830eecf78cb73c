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
    require_ordinary();
    open(resumed != nullptr && resume(*resumed));
}

GrowingFile::GrowingFile(std::filesystem::path path, Frame frame, const Resumption& resumption)
    : path_(std::move(path)), frame_(std::move(frame)), head_bytes_(std::ssize(head(0))) {
    require_ordinary();
    open(resumption.time_of != nullptr && resume(resumption));
}

void GrowingFile::require_ordinary() const {
    if (std::error_code ignored; exists(path_, ignored) && !is_regular_file(path_, ignored))
        throw FileError("cannot write {}: it is no ordinary file", path_);
}

void GrowingFile::open(bool is_resumed) {
    if (!is_resumed) {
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

bool GrowingFile::resume(const Resumption& resumption) {
    if (std::error_code ignored; !exists(path_, ignored)) return false;
    const InputFile file(path_, {});
    if (file.bytes(0, head_bytes_) != head(0))
        throw FileError("cannot continue {}: it does not begin as this run's would. Move it away, "
                        "or write to another place",
                        path_);
    // A line that a kill has cut short lacks its end. No record is as long as a piece.
    constexpr std::uint64_t piece = 1U << 22;
    while (true) {
        const auto text = file.bytes(head_bytes_ + reached_.bytes, piece);
        std::string_view rest = text;
        for (auto end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
            const auto line = std::exchange(rest, rest.substr(end + 1)).substr(0, end + 1);
            const auto time = resumption.time_of(line);
            if (!time || *time > resumption.time) return true;
            reached_ = {reached_.records + 1, reached_.rows + 1, reached_.bytes + std::ssize(line),
                        checksum_of(line, reached_.checksum), *time};
        }
        if (rest.size() == text.size()) return true;
    }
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

void GrowingFile::sync() const {
    if (::fsync(descriptor_) != 0 && errno != EINVAL) fail();
}

void GrowingFile::save(SavedState& state) const {
    sync();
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

std::filesystem::path numbered_path(std::filesystem::path path, Index number, std::size_t digits,
                                    const std::string& extension) {
    auto text = to_text(number);
    text.insert(0, digits - std::min(text.size(), digits), '0');
    return path.replace_extension() += '_' + text + extension;
}

void make_folders_for(const std::filesystem::path& path) {
    std::error_code error;
    if (path.has_parent_path()) create_directories(path.parent_path(), error);
    if (error)
        throw FileError("cannot make the folder {}: {}", path.parent_path(), error.message());
}

} // namespace quern::formats
