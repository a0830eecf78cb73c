// Numbers as people type them, in files and in flags. The locale plays no part.
#pragma once

#include <complex>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace quern::formats {

enum class DecimalMark : char { point = '.', comma = ',' };

/// Takes blanks around the number, a plus sign, a typographic minus, Fortran's exponents (1.5D+3,
/// 1.5-300), "nan" and "inf". Refuses thousands separators, and what is out of the range of f64.
std::optional<double> parse_real(std::string_view text, DecimalMark mark = DecimalMark::point);

/// Also takes a whole number that is written as a real one, such as 1e6.
std::optional<std::int64_t> parse_integer(std::string_view text);

/// Takes a real number, "2j", "1-2i" or "(1+2j)".
std::optional<std::complex<double>> parse_complex(std::string_view text,
                                                  DecimalMark mark = DecimalMark::point);

/// Why `parse_real` refuses the text, as in "'1,5' has a decimal comma: write it with a point".
std::string why_no_number(std::string_view text, DecimalMark mark = DecimalMark::point);

} // namespace quern::formats
