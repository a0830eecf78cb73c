// Works out from its first rows how a table is written.
#pragma once

#include "records.hpp"

#include <quern/formats/read_options.hpp>

namespace quern::formats {

struct TableLayout {
    char separator = ',';
    /// One name for each column, or none.
    std::vector<std::string> header;
    bool header_is_comment = false;
    /// With no header: the cells of the line above the values, run together.
    std::string title;
    /// The cells in a row, not counting empty ones after the last column.
    std::size_t width = 0;
    /// The line that sets the width.
    std::size_t model_line = 0;
    /// Where the rows of values begin.
    std::size_t offset = 0;
    std::size_t line = 0;
};

TableLayout find_layout(std::string_view text, const std::string& source, const NoteCallback& note,
                        bool takes_units);

} // namespace quern::formats
