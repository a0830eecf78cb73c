#include "text.hpp"

#include <quern/formats/number.hpp>

namespace quern::formats {

std::string_view trimmed(std::string_view text) {
    constexpr std::string_view no_break_space = "\u00a0";
    const auto is_blank = [](char c) { return c == ' ' || c == '\t' || c == '\0' || c == '\x1a'; };
    while (!text.empty() && (is_blank(text.front()) || text.starts_with(no_break_space)))
        text.remove_prefix(is_blank(text.front()) ? 1 : no_break_space.size());
    while (!text.empty() && (is_blank(text.back()) || text.ends_with(no_break_space)))
        text.remove_suffix(is_blank(text.back()) ? 1 : no_break_space.size());
    return text;
}

std::string lower_case(std::string_view text) {
    std::string lower(text);
    for (auto& c : lower)
        if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
    return lower;
}

std::string excerpt(std::string_view text) {
    constexpr std::size_t longest = 40;
    std::string shown = "'";
    for (const char c : text) {
        const auto byte = static_cast<unsigned char>(c);
        const bool continues_letter = (byte & 0xC0U) == 0x80 && shown.size() < longest + 4;
        if (shown.size() > longest && !continues_letter) return shown + "...'";
        shown += byte < ' ' ? '?' : c;
    }
    return shown + "'";
}

bool is_formula(std::string_view cell) {
    const auto first = cell.find_first_not_of('\'');
    return first != std::string_view::npos && cell.find_first_of("=+-@\t\r", first) == first;
}

std::string written_cell(std::string_view cell, char separator) {
    const bool is_number = cell.find_first_not_of("0123456789+-.eE") == std::string_view::npos &&
                           parse_real(cell).has_value();
    std::string written = is_formula(cell) && !is_number ? "'" : "";
    // The other separators count too: a spreadsheet may split at them, and run what follows.
    const bool needs_quotes = cell.find_first_of(",;|\t\"\r\n") != std::string_view::npos ||
                              cell.find(separator) != std::string_view::npos ||
                              cell.find_first_of("#%/`") == 0 || trimmed(cell) != cell ||
                              (cell.empty() && separator == ' ');
    for (const char c : cell) written.append(c == '"' ? 2 : 1, c);
    return needs_quotes ? '"' + written + '"' : written;
}

} // namespace quern::formats
