#include "extension.hpp"
#include "text.hpp"

#include <quern/formats/table_writer.hpp>

namespace quern::formats {

TableWriter::TableWriter(const std::filesystem::path& path)
    : separator_(separator_for(path)), file_(path) {}

void TableWriter::text(std::string_view cell) { put(written_cell(cell, separator_)); }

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
