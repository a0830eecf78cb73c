#include "input_file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

namespace quern::formats {

InputFile::InputFile(const std::filesystem::path& path, const Control& control) : name_(path) {
    // Opening a named pipe would otherwise wait for a writer, deaf to a stop.
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) fail();
    stream_.reset(::fdopen(descriptor, "rb"));
    if (!stream_) ::close(descriptor);
    struct stat status{};
    if (!stream_ || ::fstat(descriptor, &status) != 0) fail();
    if (S_ISFIFO(status.st_mode)) {
        drain_pipe(control);
        return;
    }
    if (!S_ISREG(status.st_mode))
        throw FileError("cannot read {}: it is a {}, not a file", name_,
                        S_ISDIR(status.st_mode) ? "folder" : "device");
    size_ = static_cast<std::uint64_t>(status.st_size);
    modified_ = status.st_mtim;
}

bool InputFile::has_changed() const {
    if (!modified_) return false;
    struct stat status{};
    if (::fstat(::fileno(stream_.get()), &status) != 0) fail();
    return status.st_mtim.tv_sec != modified_->tv_sec ||
           status.st_mtim.tv_nsec != modified_->tv_nsec;
}

void InputFile::drain_pipe(const Control& control) {
    constexpr std::size_t largest = 1U << 30;
    std::string block(1U << 16, '\0');
    pollfd waiting{::fileno(stream_.get()), POLLIN, 0};
    while (true) {
        control.report(0);
        if (::poll(&waiting, 1, 100) <= 0) continue;
        const auto count = ::read(waiting.fd, block.data(), block.size());
        if (count == 0) break;
        if (count < 0 && errno != EINTR && errno != EAGAIN) fail();
        if (count < 0) continue;
        if (piped_.size() + count > largest)
            throw FileError("{}: a pipe may bring at most {}. Save the data to a file", name_,
                            bytes_text(largest));
        piped_.append(block, 0, count);
    }
    size_ = piped_.size();
}

void InputFile::read(std::uint64_t offset, char* target, std::size_t count,
                     const Control& control) const {
    if (!piped_.empty() && offset + count <= size_) {
        piped_.copy(target, count, offset);
        return;
    }
    for (std::size_t done = 0; done < count;) {
        control.report(static_cast<double>(done) / static_cast<double>(count));
        const auto got = ::pread(::fileno(stream_.get()), target + done,
                                 std::min<std::size_t>(count - done, 1U << 24),
                                 static_cast<off_t>(offset + done));
        if (got == 0) throw FileError("{} became shorter while it was read", name_);
        if (got < 0 && errno != EINTR) fail();
        if (got > 0) done += got;
    }
}

void InputFile::fail() const {
    throw FileError("cannot read {}: {}", name_, std::generic_category().message(errno));
}

} // namespace quern::formats
