#pragma once

#include <quern/saved_state.hpp>

#include <filesystem>

namespace quern::formats {

/// A file that gains a record at a time, is valid after each, and can be cut back to where it stood
/// at a checkpoint. It is a head of fixed length, the records, and a tail.
class GrowingFile {
public:
    struct Frame {
        /// The head, for so many rows.
        std::function<std::string(Index)> head{};
        std::string tail{};
    };

    /// `key` begins the names of its items in a saved state.
    GrowingFile(std::filesystem::path path, Frame frame, std::string key,
                const SavedState* resumed);
    GrowingFile(const GrowingFile&) = delete;
    GrowingFile& operator=(const GrowingFile&) = delete;
    ~GrowingFile();

    /// `fill` gives the record's bytes to its argument. If anything throws, the file is as before.
    void append(double time, Index rows,
                const std::function<void(const std::function<void(std::string_view)>&)>& fill);

    const std::filesystem::path& path() const { return path_; }
    bool is_empty() const { return reached_.bytes == 0; }
    /// With those before the checkpoint, even if their file is gone.
    Index records() const { return reached_.records; }
    bool ends_at(double time) const { return !is_empty() && reached_.time == time; }
    void save(SavedState& state) const;

private:
    struct Extent {
        Index records = 0;
        Index rows = 0;
        /// Of the records.
        Index bytes = 0;
        std::uint32_t checksum = 0;
        double time = 0;
    };

    bool resume(const SavedState& state);
    std::string head(Index rows) const { return frame_.head ? frame_.head(rows) : ""; }
    /// These two return false, and set errno, if they fail.
    bool write_at(Index offset, std::string_view bytes) const;
    bool cut_back() const;
    [[noreturn]] void fail() const;

    std::filesystem::path path_;
    Frame frame_;
    std::string key_;
    Index head_bytes_;
    Extent reached_;
    int descriptor_ = -1;
};

/// Makes the folders above a file.
void make_folders_for(const std::filesystem::path& path);

} // namespace quern::formats
