#pragma once

#include <quern/dtype.hpp>
#include <quern/formats/output_file.hpp>

#include <cmath>

namespace quern::formats {

/// Writes a table cell by cell, in UTF-8, with the separator that the extension names: commas for
/// .csv, tabs for .tsv, spaces for .txt and .dat. The file appears at `commit`.
class TableWriter {
public:
    explicit TableWriter(const std::filesystem::path& path);

    /// Text that a spreadsheet would run as a formula gets an apostrophe, which Table takes off.
    void text(std::string_view cell);

    /// With the fewest digits that read back as the same T. A complex number is written as 1+2j.
    template <Element T> void number(T value) {
        if constexpr (is_complex_v<T>) {
            const char* plus = std::signbit(value.imag()) ? "" : "+";
            put(to_text(value.real()) + plus + to_text(value.imag()) + 'j');
        } else {
            put(to_text(+value));
        }
    }

    /// Makes a comment of the row that is about to begin.
    void begin_comment() { file_.write("# "); }
    void end_row();
    void commit() { file_.commit(); }

private:
    void put(std::string_view cell);

    char separator_;
    OutputFile file_;
    bool is_row_open_ = false;
};

} // namespace quern::formats
