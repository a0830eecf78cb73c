#include "system/disk_cache.hpp"

#include <quern/message.hpp>

#include <algorithm>
#include <dirent.h>
#include <fcntl.h>
#include <memory>
#include <random>
#include <sys/stat.h>
#include <unistd.h>
#include <utility>

namespace quern::detail {
namespace {

/// FNV-1a, in hexadecimal.
std::string checksum(std::string_view bytes) {
    std::uint64_t hash = 0xcbf29ce484222325U;
    for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3U;
    std::string digits(16, '0');
    for (char& digit : digits) {
        digit = "0123456789abcdef"[hash & 15U];
        hash >>= 4U;
    }
    return digits;
}

/// The 1 is the version of the format. An entry of another version reads as missing.
constexpr std::string_view entry_signature = "quern cache 1\n";

std::string entry_head(std::string_view key) {
    return message("{}{}\n{}\n", entry_signature, key.size(), key);
}

std::string key_of_entry(std::string_view entry) {
    if (!entry.starts_with(entry_signature)) return {};
    std::size_t size = 0;
    const auto* end = entry.data() + entry.size();
    const auto* at = std::from_chars(entry.data() + entry_signature.size(), end, size).ptr;
    return at == end ? "" : std::string(std::string_view(at + 1, end).substr(0, size));
}

/// False unless it is the user's own, and nobody else can write to it.
bool is_private(int file, struct stat& status) {
    return fstat(file, &status) == 0 && status.st_uid == geteuid() &&
           (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

/// Files are reached through the open folder, so the one that was found private is the one in use.
class PrivateFolder {
public:
    explicit PrivateFolder(const std::filesystem::path& path)
        : stream_(opendir(path.c_str()), closedir) {
        if (struct stat status{}; stream_ && !is_private(handle(), status)) stream_.reset();
    }

    explicit operator bool() const { return stream_ != nullptr; }
    int handle() const { return dirfd(stream_.get()); }
    bool remove(const std::string& name) const { return unlinkat(handle(), name.c_str(), 0) == 0; }

    std::vector<std::string> names() const {
        std::vector<std::string> found;
        while (const auto* entry = readdir(stream_.get()))
            if (entry->d_name[0] != '.') found.emplace_back(entry->d_name);
        return found;
    }

    /// Empty if it cannot be read, or is larger than `limit`.
    std::string read(const std::string& name, std::uintmax_t limit) const {
        const int file =
            openat(handle(), name.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
        if (file < 0) return {};
        const std::unique_ptr<const int, void (*)(const int*)> closer(
            &file, [](const int* open) { close(*open); });
        struct stat status{};
        if (!is_private(file, status) || std::cmp_greater(status.st_size, limit)) return {};
        std::string bytes(static_cast<std::size_t>(status.st_size), '\0');
        return ::read(file, bytes.data(), bytes.size()) == status.st_size ? bytes : "";
    }

    /// Others see the old file or the whole new one.
    bool replace(const std::string& name, std::string_view bytes) const {
        const auto draft = message("{}.{}", name, std::random_device()());
        const int file = openat(handle(), draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                                S_IRUSR | S_IWUSR);
        if (file < 0) return false;
        const bool is_whole = ::write(file, bytes.data(), bytes.size()) == std::ssize(bytes);
        if (close(file) == 0 && is_whole &&
            renameat(handle(), draft.c_str(), handle(), name.c_str()) == 0)
            return true;
        remove(draft);
        return false;
    }

    /// Times of access are often not kept, and the system's own stamps are coarse.
    void mark_used(const std::string& name) const {
        std::array<timespec, 2> now{};
        clock_gettime(CLOCK_REALTIME, now.data());
        now[1] = now[0];
        utimensat(handle(), name.c_str(), now.data(), AT_SYMLINK_NOFOLLOW);
    }

    /// Goes well below the limit, so that it is not needed at every write. Keeps the newest.
    void prune(std::uintmax_t limit) const {
        std::vector<std::tuple<std::time_t, long, std::uintmax_t, std::string>> files;
        std::uintmax_t total = 0;
        for (auto& name : names()) {
            struct stat status{};
            if (fstatat(handle(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) continue;
            files.emplace_back(status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_size,
                               std::move(name));
            total += status.st_size;
        }
        if (total <= limit) return;
        std::ranges::sort(files);
        files.pop_back();
        for (const auto& [seconds, nanoseconds, bytes, name] : files) {
            if (total <= limit / 4 * 3) break;
            remove(name);
            total -= bytes;
        }
    }

private:
    std::unique_ptr<DIR, int (*)(DIR*)> stream_;
};

} // namespace

DiskCache::DiskCache(const std::filesystem::path& root, std::string_view section,
                     std::uintmax_t max_bytes)
    : folder_(root.empty() ? root : root / section), max_bytes_(max_bytes) {}

std::optional<std::string> DiskCache::read(std::string_view key) const {
    const PrivateFolder folder(folder_);
    if (!folder) return std::nullopt;
    const auto name = checksum(key);
    const auto entry = folder.read(name, max_bytes_);
    const auto head = entry_head(key);
    if (!entry.starts_with(head) || entry.size() < head.size() + 16) return std::nullopt;
    auto content = entry.substr(head.size() + 16);
    if (entry.compare(head.size(), 16, checksum(content)) != 0) return std::nullopt;
    folder.mark_used(name);
    return content;
}

bool DiskCache::write(std::string_view key, std::string_view content) const {
    const auto entry = entry_head(key).append(checksum(content)).append(content);
    if (folder_.empty() || entry.size() > max_bytes_) return false;
    std::error_code ignored;
    std::filesystem::create_directories(folder_.parent_path().parent_path(), ignored);
    mkdir(folder_.parent_path().c_str(), S_IRWXU);
    mkdir(folder_.c_str(), S_IRWXU);

    const PrivateFolder folder(folder_);
    const auto name = checksum(key);
    if (!folder || !folder.replace(name, entry)) return false;
    folder.mark_used(name);
    folder.prune(max_bytes_);
    return true;
}

std::vector<std::string> DiskCache::erase(std::string_view prefix) const {
    std::vector<std::string> erased;
    const PrivateFolder folder(folder_);
    if (!folder) return erased;
    for (const auto& name : folder.names())
        if (auto key = key_of_entry(folder.read(name, max_bytes_));
            key.starts_with(prefix) && folder.remove(name))
            erased.push_back(std::move(key));
    return erased;
}

} // namespace quern::detail
