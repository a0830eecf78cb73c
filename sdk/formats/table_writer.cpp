#include "extension.hpp"
#include "text.hpp"

#include <quern/formats/number.hpp>
#include <quern/formats/table_writer.hpp>

namespace quern::formats {

TableWriter::TableWriter(const std::filesystem::path& path)
    : separator_(separator_for(path)), file_(path) {}

void TableWriter::text(std::string_view cell) {
    const bool is_number = cell.find_first_not_of("0123456789+-.eE") == std::string_view::npos &&
                           parse_real(cell).has_value();
    std::string written = is_formula(cell) && !is_number ? "'" : "";
    // The other separators count too: a spreadsheet may split at them, and run what follows.
    const bool needs_quotes = cell.find_first_of(",;|\t\"\r\n") != std::string_view::npos ||
                              cell.find(separator_) != std::string_view::npos ||
                              cell.find_first_of("#%/`") == 0 || trimmed(cell) != cell ||
                              (cell.empty() && separator_ == ' ');
    for (const char c : cell) written.append(c == '"' ? 2 : 1, c);
    put(needs_quotes ? '"' + written + '"' : written);
}

void TableWriter::put(std::string_view cell) {
    if (is_row_open_) file_.write({&separator_, 1});
    file_.write(cell);
    is_row_open_ = true;
}

void TableWriter::end_row() {
    file_.write("\n");
    is_row_open_ = false;
}

} // namespace quern::formats
