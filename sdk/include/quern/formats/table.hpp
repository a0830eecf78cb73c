#pragma once

#include <quern/formats/number.hpp>
#include <quern/formats/read_options.hpp>

#include <filesystem>
#include <vector>

namespace quern::formats {

enum class TableRows : std::uint8_t {
    /// Each row has all its cells.
    whole,
    /// As in published records: ruled lines and the notes below the values are skipped, and the
    /// last row, or any in a table of two columns, may end early. What it lacks is empty. In a
    /// table of one column, a blank line among the values is an empty cell.
    with_gaps,
    /// As `whole`, but a row of units under the header joins the names, as in "x [au]".
    with_units,
};

/// The cells of a text table, in UTF-8, without its titles, comments and empty rows.
class Table {
public:
    /// Finds the encoding, separator, decimal mark and header by itself. `source` names the bytes
    /// in messages.
    Table(std::string bytes, std::string source, const Control& control = {},
          const NoteCallback& note = {}, TableRows rows = TableRows::whole);

    const std::string& source() const { return source_; }
    std::size_t rows() const { return lines_.size(); }
    std::size_t columns() const { return columns_; }
    DecimalMark decimal_mark() const { return mark_; }

    /// The columns' names as written. Empty if there are none.
    const std::vector<std::string>& header() const { return header_; }
    /// Whether the header stood behind a '#'. It may then be a mere remark.
    bool header_is_comment() const { return header_is_comment_; }
    /// With no header: the words right above the values, run together. They may be a header that
    /// does not fit the rows.
    const std::string& title() const { return title_; }
    /// Whether the first column labels the rows, as pandas and R write it.
    bool has_index() const;
    /// The column that bears one of these lower-case names. Letter case, blanks, underscores and a
    /// unit in brackets play no part. Failing that, one that begins with such a word, as "mass_kg"
    /// does. Throws if several fit.
    std::optional<std::size_t> find_column(const std::vector<std::string>& names) const;

    std::string_view text(std::size_t row, std::size_t column) const;
    /// Throws unless the cell spells a number, which may be NaN or infinite.
    double number(std::size_t row, std::size_t column) const;
    /// The row's line in the file, counted from 1.
    std::size_t line(std::size_t row) const { return lines_[row]; }
    /// Such as "bodies.csv:14: column 3".
    std::string place(std::size_t row, std::size_t column) const;

private:
    void choose_decimal_mark(char separator, const NoteCallback& note);
    void refuse_totals() const;

    std::string source_;
    std::vector<std::string> header_;
    bool header_is_comment_ = false;
    std::string title_;
    DecimalMark mark_ = DecimalMark::point;
    std::size_t columns_ = 0;
    std::string cells_;
    /// Where each cell begins in `cells_`, and where the last one ends.
    std::vector<std::uint32_t> bounds_{0};
    std::vector<std::uint32_t> lines_;
};

Table read_table(const std::filesystem::path& path, const Control& control = {},
                 const NoteCallback& note = {});

} // namespace quern::formats
