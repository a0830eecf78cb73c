#include "text.hpp"

#include <quern/formats/number.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace quern::formats {
namespace {

template <class T> std::errc scan_whole(std::string_view text, T& value) {
    const char* first = text.data();
    const auto [stop, error] = std::from_chars(first, first + text.size(), value);
    return stop == first + text.size() ? error : std::errc::invalid_argument;
}

/// Respells a number as from_chars wants it.
std::string plain_spelling(std::string_view text, DecimalMark mark) {
    std::string plain;
    text = trimmed(text);
    if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
    while (!text.empty()) {
        char c = text.front();
        const bool is_long_minus = text.starts_with("\u2212") || text.starts_with("\u2013");
        text.remove_prefix(is_long_minus ? 3 : 1);
        const bool follows_digit = !plain.empty() && is_digit(plain.back());
        if (is_long_minus) c = '-';
        if (c == 'D' || c == 'd') c = 'e';
        if (mark == DecimalMark::comma && c == '.') return {};
        if (mark == DecimalMark::comma && c == ',' && !text.empty()) c = '.';
        // Fortran drops the letter from an exponent of three digits.
        if ((c == '+' || c == '-') && follows_digit && text.size() == 3 && text.front() != '0' &&
            plain.find('.') != std::string::npos)
            plain += 'e';
        plain += c;
    }
    return plain;
}

} // namespace

std::optional<double> parse_real(std::string_view text, DecimalMark mark) {
    double value = 0;
    if (mark == DecimalMark::point && scan_whole(text, value) == std::errc{}) return value;
    if (scan_whole(plain_spelling(text, mark), value) == std::errc{}) return value;
    return std::nullopt;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
    std::int64_t value = 0;
    if (scan_whole(plain_spelling(text, DecimalMark::point), value) == std::errc{}) return value;
    // "1.000" is a thousand in much of the world.
    if (trimmed(text).ends_with(".000")) return std::nullopt;
    const auto real = parse_real(text);
    if (!real || *real != std::trunc(*real) || std::abs(*real) >= 0x1p53) return std::nullopt;
    return static_cast<std::int64_t>(*real);
}

std::optional<std::complex<double>> parse_complex(std::string_view text, DecimalMark mark) {
    if (const auto real = parse_real(text, mark)) return *real;
    text = trimmed(text);
    if (text.starts_with('(') && text.ends_with(')')) text = text.substr(1, text.size() - 2);
    if (!text.ends_with('j') && !text.ends_with('i')) return std::nullopt;
    text.remove_suffix(1);

    auto split = text.find_last_of("+-");
    if (split != std::string_view::npos && split > 0 &&
        text.find_first_of("eEdD", split - 1) < split)
        split = text.find_last_of("+-", split - 1);
    if (split == std::string_view::npos) split = 0;
    std::string imaginary_part(text.substr(split));
    // MATLAB and Julia put a blank after the sign.
    if (split > 0 && imaginary_part[1] == ' ') imaginary_part.erase(1, 1);
    const auto real = split == 0 ? 0.0 : parse_real(text.substr(0, split), mark);
    const auto imaginary = parse_real(imaginary_part, mark);
    if (!real || !imaginary) return std::nullopt;
    return std::complex(*real, *imaginary);
}

std::string why_no_number(std::string_view text, DecimalMark mark) {
    text = trimmed(text);
    if (text.empty()) return "it is empty, where a number is needed";
    const auto shown = excerpt(text);
    if (double value = 0;
        scan_whole(plain_spelling(text, mark), value) == std::errc::result_out_of_range)
        return shown + " is outside the range of f64";
    if (mark == DecimalMark::comma && parse_real(text))
        return shown + " has a point, but other numbers have a decimal comma: use one decimal " +
               "mark, and no thousands separators";
    if (parse_real(text, DecimalMark::comma))
        return shown + " has a comma: write a decimal point, and no thousands separators";
    std::string digits(text);
    std::erase_if(digits, [](char c) {
        return std::string_view(",.' \u00a0\u202f").find(c) != std::string_view::npos;
    });
    if (parse_integer(digits))
        return shown + " is not one number: write it without thousands separators or blanks";
    if (parse_complex(text, mark)) return shown + " is complex, where a real number is needed";
    return shown + " is not a number: write one such as -1.5e3, with no unit";
}

} // namespace quern::formats
