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

    /// For a file whose records are lines that tell their time, and so need no saved state.
    struct Resumption {
        /// Nothing, for a line that is no record. Without it, the file is begun anew.
        std::optional<double> (*time_of)(std::string_view line) = nullptr;
        /// Later records are dropped.
        double time = 0;
    };

    GrowingFile(std::filesystem::path path, Frame frame, const Resumption& resumption);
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
    /// Puts it on the disk.
    void sync() const;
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

    void require_ordinary() const;
    void open(bool is_resumed);
    bool resume(const SavedState& state);
    bool resume(const Resumption& resumption);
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

/// The path with an underscore, a number of at least so many digits, and another extension.
std::filesystem::path numbered_path(std::filesystem::path path, Index number, std::size_t digits,
                                    const std::string& extension);

/// Makes the folders above a file.
void make_folders_for(const std::filesystem::path& path);

} // namespace quern::formats
