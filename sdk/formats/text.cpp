#include "text.hpp"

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

} // namespace quern::formats
