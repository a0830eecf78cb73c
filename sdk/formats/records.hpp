// Splits text into rows of cells, by RFC 4180 and leniently.
#pragma once

#include <string>
#include <vector>

namespace quern::formats {

struct Record {
    std::size_t line = 0;
    /// Of its first character in the text.
    std::size_t offset = 0;
    /// A comment's cells are those after its sign.
    bool is_comment = false;
    bool has_quotes = false;
    bool has_open_quote = false;
    std::string cells;
    std::vector<std::size_t> ends;

    std::size_t size() const { return ends.size(); }
    /// Empty past the end.
    std::string_view operator[](std::size_t column) const;
    /// Its size without the empty cells at its end.
    std::size_t width() const;
    /// pandas writes a missing value in a table of one column as "", which is no empty row.
    bool is_blank() const { return cells.empty() && !(has_quotes && size() == 1); }
};

/// Whether the text begins with what a spreadsheet shows for a failed formula, such as #N/A.
bool starts_with_error_value(std::string_view text);

class RecordReader {
public:
    /// The separator ' ' stands for any run of blanks.
    RecordReader(std::string_view text, char separator, std::size_t offset = 0,
                 std::size_t line = 1)
        : text_(text), separator_(separator), at_(offset), line_(line) {}

    /// False at the end of the text.
    bool read(Record& record);
    std::size_t offset() const { return at_; }

private:
    bool is_line_end() const;
    bool is_separator() const;
    void skip_blanks();
    void skip_line();
    void read_cell(Record& record);
    void read_quoted(Record& record);

    std::string_view text_;
    char separator_;
    std::size_t at_;
    std::size_t line_;
};

} // namespace quern::formats
