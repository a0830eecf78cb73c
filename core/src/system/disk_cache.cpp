#include "system/disk_cache.hpp"

#include "system/machine.hpp"

#include <quern/message.hpp>

#include <algorithm>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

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
std::string entry_head(std::string_view key) {
    return message("quern cache 1\n{}\n{}\n", key.size(), key);
}

} // namespace

DiskCache::DiskCache(const std::filesystem::path& root, std::string_view section,
                     std::uintmax_t max_bytes)
    : folder_(root.empty() ? root : root / section), max_bytes_(max_bytes) {}

std::optional<std::string> DiskCache::read(std::string_view key) const {
    if (!is_private()) return std::nullopt;
    const auto entry = read_file(file_of(key), max_bytes_);
    const auto head = entry_head(key);
    if (!entry.starts_with(head) || entry.size() < head.size() + 16) return std::nullopt;
    auto content = entry.substr(head.size() + 16);
    if (entry.compare(head.size(), 16, checksum(content)) != 0) return std::nullopt;
    return content;
}

bool DiskCache::write(std::string_view key, std::string_view content) const {
    if (folder_.empty()) return false;
    std::error_code ignored;
    std::filesystem::create_directories(folder_.parent_path(), ignored);
    mkdir(folder_.c_str(), S_IRWXU);
    if (!is_private()) return false;

    const auto entry = entry_head(key).append(checksum(content)).append(content);
    const auto target = file_of(key);
    auto draft = target.string() + ".XXXXXX";
    const int file = mkostemp(draft.data(), O_CLOEXEC);
    if (file < 0) return false;
    const bool is_whole = ::write(file, entry.data(), entry.size()) == std::ssize(entry);
    if (close(file) != 0 || !is_whole || rename(draft.c_str(), target.c_str()) != 0) {
        unlink(draft.c_str());
        return false;
    }
    prune();
    return true;
}

std::filesystem::path DiskCache::file_of(std::string_view key) const {
    return folder_ / checksum(key);
}

bool DiskCache::is_private() const {
    struct stat status{};
    return stat(folder_.c_str(), &status) == 0 && status.st_uid == geteuid() &&
           (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

void DiskCache::prune() const {
    namespace fs = std::filesystem;
    std::vector<std::tuple<std::time_t, std::uintmax_t, fs::path>> entries;
    std::uintmax_t total = 0;
    std::error_code error;
    for (fs::directory_iterator at(folder_, error), end; !error && at != end; at.increment(error)) {
        struct stat status{};
        if (stat(at->path().c_str(), &status) != 0) continue;
        entries.emplace_back(std::max(status.st_atime, status.st_mtime), status.st_size,
                             at->path());
        total += status.st_size;
    }
    if (total <= max_bytes_) return;
    std::ranges::sort(entries);
    for (const auto& [used, bytes, path] : entries) {
        if (total <= max_bytes_ / 4 * 3) break;
        fs::remove(path, error);
        total -= bytes;
    }
}

} // namespace quern::detail
