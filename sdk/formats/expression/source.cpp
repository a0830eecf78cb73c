#include <quern/formats/expression.hpp>

#include <algorithm>
#include <bit>
#include <clocale>
#include <cwchar>
#include <cwctype>

namespace quern::formats::expression {
namespace {

constexpr char32_t replacement_character = 0xFFFD;

/// Null where the system has none. The user's own locale may know only ASCII.
locale_t unicode_locale() {
    static auto* const locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    return locale;
}

Character character_at(std::string_view text, std::size_t begin) {
    const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(text[begin + i]); };
    const std::size_t length = std::countl_one(byte(0));
    if (length == 0) return {byte(0), {begin, begin + 1}};
    const Character invalid{replacement_character, {begin, begin + 1}};
    if (length == 1 || length > 4 || begin + length > text.size()) return invalid;
    char32_t code = byte(0) & (0x7FU >> length);
    for (std::size_t i = 1; i < length; ++i) {
        if (byte(i) >> 6U != 2) return invalid;
        code = code << 6U | (byte(i) & 0x3FU);
    }
    return code < 0x80 ? invalid : Character{code, {begin, begin + length}};
}

} // namespace

std::size_t Character::columns() const {
    if (code < 0x80 || !unicode_locale()) return 1;
    auto* const outer = uselocale(unicode_locale());
    const int width = wcwidth(static_cast<wchar_t>(code));
    uselocale(outer);
    return width < 0 ? 1 : width;
}

bool Character::is_letter() const {
    if (code < 0x80) return code == '_' || ((code | 0x20U) >= 'a' && (code | 0x20U) <= 'z');
    if (!unicode_locale()) return code >= 0xC0 && code < 0x2000;
    const bool is_accent = columns() == 0;
    return is_accent || iswalpha_l(code, unicode_locale()) != 0;
}

std::vector<Character> characters_of(std::string_view text) {
    std::vector<Character> characters;
    for (std::size_t at = 0; at < text.size(); at = characters.back().place.end)
        characters.push_back(character_at(text, at));
    return characters;
}

std::string pointing_at(std::string_view text, const PlacedError& error) {
    constexpr std::ptrdiff_t most_shown = 90;
    const auto all = characters_of(text);
    const auto is_before = [&](const Character& c) { return c.place.begin < error.place.begin; };
    const auto first =
        std::max<std::ptrdiff_t>(0, std::min(std::ranges::count_if(all, is_before) - most_shown / 2,
                                             std::ssize(all) - most_shown));
    const auto last = std::min(first + most_shown, std::ssize(all));

    std::string line = first > 0 ? "  ..." : "  ";
    std::size_t indent = line.size();
    std::size_t marked = 0;
    for (auto i = first; i < last; ++i) {
        const auto& [code, place] = all[i];
        if (code < ' ' || code == replacement_character)
            line += code < ' ' ? ' ' : '?';
        else
            line += text.substr(place.begin, place.end - place.begin);
        if (place.begin < error.place.end || is_before(all[i]))
            (is_before(all[i]) ? indent : marked) += all[i].columns();
    }
    if (last < std::ssize(all)) line += "...";
    return message("{}\n{}\n{}^{}", error.what(), line, std::string(indent, ' '),
                   std::string(std::max<std::size_t>(marked, 1) - 1, '~'));
}

} // namespace quern::formats::expression
