#pragma once

#include <string>
#include <string_view>

namespace quern::formats {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Without blanks, no-break spaces and NULs at its ends.
std::string_view trimmed(std::string_view text);
/// With its ASCII letters in lower case.
std::string lower_case(std::string_view text);
/// A file's text as a message may show it: short, in quotes, and without control characters.
std::string excerpt(std::string_view text);

/// Whether a spreadsheet would run the cell, once any apostrophes before it are gone.
bool is_formula(std::string_view cell);
/// Text as the cell of a table: in quotes where it needs them, and after an apostrophe where a
/// spreadsheet would run it.
std::string written_cell(std::string_view cell, char separator);

} // namespace quern::formats
