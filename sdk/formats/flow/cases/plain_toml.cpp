// toml++ 3.3 is given nothing but ASCII, nothing deep, and no table without a name: its test for
// blanks is undefined for letters such as U+00E9, it recurses without a limit on dotted keys, and
// it asserts that a name follows a '['.
#include "entry.hpp"
#include "text.hpp"

#include <quern/formats/expression.hpp>
#include <quern/formats/number.hpp>

#include <cstdio>

namespace quern::formats::cases {
namespace {

constexpr std::u32string_view double_quotes = U"\"\u201C\u201D\u201E";
constexpr std::u32string_view single_quotes = U"'\u2018\u2019\u201A";
constexpr std::u32string_view blanks = U" \t\f\x1A\u00A0\u2002\u2003\u2009\u200B\u202F\u3000\uFEFF";
constexpr std::u32string_view digits = U"0123456789";
constexpr std::size_t most_levels = 8;

bool is_among(char32_t code, std::u32string_view set) {
    return set.find(code) != std::u32string_view::npos;
}

std::string ascii_of(char32_t code) {
    if (code >= ' ' && code < 0x7F) return {static_cast<char>(code)};
    std::array<char, 16> escape{};
    std::snprintf(escape.data(), escape.size(), "\\U%08X", static_cast<unsigned>(code));
    return escape.data();
}

std::string in_quotes(std::u32string_view text, bool has_escapes = false) {
    std::string plain = "\"";
    for (const auto code : text)
        plain += (!has_escapes && is_among(code, U"\"\\") ? "\\" : "") + ascii_of(code);
    return plain + '"';
}

/// Nothing in a case needs \t or \n, so these are read as parts of a Windows path.
bool has_only_escapes(std::u32string_view text) {
    for (std::size_t at = 0; (at = text.find('\\', at)) < text.size(); at += 2) {
        const auto rest = text.substr(at + 1);
        const bool is_code = rest.size() > 4 && is_among(rest[0], U"uU") &&
                             rest.find_first_not_of(U"0123456789abcdefABCDEF", 1) > 4;
        if (!is_code && (rest.empty() || !is_among(rest[0], U"\"\\"))) return false;
    }
    return true;
}

/// A number in any spelling, or else a flag, or else text that lacks its quotes.
std::string bare_value(std::u32string_view word) {
    std::string plain;
    for (const auto code : word) plain += is_among(code, U"\u2212\u2013") ? "-" : ascii_of(code);
    plain = lower_case(plain);
    if (plain == "true" || plain == "false") return plain;
    if (!plain.starts_with('_')) std::erase(plain, '_');
    // parse_real would take 1.5-100 for Fortran's exponent.
    const auto sign = plain.find_first_of("+-", 1);
    const bool is_sum = sign != std::string::npos && is_digit(plain[sign - 1]);
    // 007 may be a name. As a formula it is still 7.
    const bool is_padded = plain.size() > 1 && plain[0] == '0' && is_digit(plain[1]);
    const auto number = is_sum || is_padded ? std::nullopt : parse_real(plain);
    if (!number) return in_quotes(word);
    const auto spelt = to_text(*number);
    return spelt.find_first_of(".en") == std::string::npos ? spelt + ".0" : spelt;
}

class Respeller {
public:
    Respeller(std::string_view text, const Origin& origin) : origin_(origin.at(1)) {
        char32_t previous = 0;
        for (const auto& character : expression::characters_of(text)) {
            if (character.code != '\n' || previous != '\r')
                text_ += character.code == '\r' ? U'\n' : character.code;
            previous = character.code;
        }
    }

    std::string whole() {
        while (at_ < text_.size()) step();
        if (!open_.empty())
            origin_.at(open_.back().line)
                .refuse(message("this '{}' is never closed", open_.back().bracket));
        return plain_;
    }

private:
    struct Opened {
        char bracket;
        std::size_t line;
        bool has_loose_comma = false;
        std::string tight_pair{};
    };

    void step() {
        const auto code = text_[at_];
        if (is_comment(code)) {
            at_ = std::min(text_.find('\n', at_), text_.size());
        } else if (is_among(code, blanks)) {
            plain_ += ' ';
            ++at_;
        } else if (is_among(code, double_quotes) || is_among(code, single_quotes)) {
            string(is_among(code, double_quotes) ? double_quotes : single_quotes);
        } else if (is_among(code, U"\n[]{},=") || (code == '.' && !is_value_)) {
            sign(static_cast<char>(code));
            plain_ += static_cast<char>(code);
            ++at_;
        } else if (is_value_) {
            value();
        } else {
            key();
        }
    }

    bool is_comment(char32_t code) const { return code == '#' && !origin_.is_override; }
    bool is_in_list() const { return !open_.empty() && open_.back().bracket == '['; }

    void sign(char code) {
        if (code == '\n' && open_.empty() && is_value_ && trimmed(plain_).ends_with('='))
            origin_.refuse("a value is needed after the '='");
        if (code == '\n') ++origin_.line;
        if (code == '\n' && open_.empty()) is_value_ = false;
        if (code == '=' && is_in_list())
            origin_.at(open_.back().line).refuse("this '[' is never closed");
        if (code == '=') is_value_ = true;
        if (code == ',') is_value_ = is_in_list();
        if (code == ',' && is_in_list()) comma(open_.back());
        if (code == '[' && !is_value_) require_table_name();
        dots_ = code == '.' ? dots_ + 1 : 0;
        if ((code == '[' || code == '{') && is_value_) {
            open_.push_back({code, origin_.line});
            is_value_ = code == '[';
        } else if ((code == ']' || code == '}') && !open_.empty()) {
            open_.pop_back();
            is_value_ = true;
        }
        if (std::max(dots_, open_.size()) > most_levels)
            origin_.refuse(message("this is nested more than {} deep", most_levels));
    }

    void require_table_name() const {
        const auto name = text_.find_first_not_of(blanks, at_ + (text_[at_ + 1] == '[' ? 2 : 1));
        if (is_among(text_[name], U"\n#[]{},=."))
            origin_.refuse("a table's name is needed after this '['");
    }

    /// [0,5, 2] may be two numbers or three.
    void comma(Opened& list) const {
        const auto begin = text_.find_last_not_of(digits, at_ - 1) + 1;
        const auto end = std::min(text_.find_first_not_of(digits, at_ + 1), text_.size());
        if (is_among(text_[at_ + 1], blanks)) list.has_loose_comma = true;
        const bool has_fraction = text_.find_first_not_of('0', at_ + 1) < end;
        if (begin < at_ && has_fraction && text_[begin - 1] != '.' && text_[end] != '.')
            list.tight_pair = in_quotes(text_.substr(begin, end - begin));
        if (list.has_loose_comma && !list.tight_pair.empty())
            origin_.refuse(message("{} may have a decimal comma: write a decimal point, or a blank "
                                   "after each comma of the list",
                                   list.tight_pair));
    }

    void string(std::u32string_view quotes) {
        const std::u32string triple(3, quotes[0]);
        if (text_.compare(at_, 3, triple) == 0) return long_string(triple);
        const bool is_basic = quotes[0] == '"';
        const auto line =
            std::u32string_view(text_).substr(at_ + 1, text_.find('\n', at_) - at_ - 1);
        std::size_t end = 0;
        while (end < line.size() && line[end] != quotes[0])
            end += is_basic && line[end] == '\\' ? 2 : 1;
        if (end >= line.size() || text_[at_] != quotes[0]) end = line.find_first_of(quotes);
        if (end >= line.size()) origin_.refuse("this quote is never closed");
        const auto content = line.substr(0, end);
        plain_ += in_quotes(content, is_basic && has_only_escapes(content));
        at_ += end + 2;
    }

    void long_string(const std::u32string& triple) {
        const auto end = text_.find(triple, at_ + 3);
        if (end == std::u32string::npos) origin_.refuse("this quote is never closed");
        const auto quotes = std::string(3, static_cast<char>(triple[0]));
        plain_ += quotes;
        for (at_ += 3; at_ < end; ++at_) {
            plain_ += text_[at_] == '\n' ? "\n" : text_[at_] == '\t' ? " " : ascii_of(text_[at_]);
            origin_.line += text_[at_] == '\n' ? 1 : 0;
        }
        plain_ += quotes;
        at_ += 3;
    }

    void value() {
        const auto begin = at_;
        for (int depth = 0; at_ < text_.size() && text_[at_] != '\n'; ++at_) {
            if (is_comment(text_[at_])) break;
            if (!open_.empty() && depth <= 0 && is_among(text_[at_], U",[]}=")) break;
            if (is_in_list() && text_[at_] == ';')
                origin_.refuse("a list has commas between its numbers, which have decimal points");
            depth += text_[at_] == '(' ? 1 : text_[at_] == ')' ? -1 : 0;
        }
        const auto word = std::u32string_view(text_).substr(begin, at_ - begin);
        plain_ += bare_value(word.substr(0, word.find_last_not_of(blanks) + 1));
    }

    void key() {
        const auto begin = at_;
        const auto is_in_key = [](char32_t code) {
            return code == '-' || is_among(code, digits) ||
                   expression::Character{code, {}}.is_letter();
        };
        while (at_ < text_.size() && is_in_key(text_[at_])) ++at_;
        if (at_ == begin)
            origin_.refuse(message("{} has no place here. A line is key = value, a [table], or a "
                                   "comment after #",
                                   in_quotes(text_.substr(at_, 1))));
        plain_ += in_quotes(std::u32string_view(text_).substr(begin, at_ - begin));
        const auto next = text_.find_first_not_of(blanks, at_);
        if (next < text_.size() && is_among(text_[next], U".=]")) return;
        if (begin >= 2 && text_[begin - 1] == ',' && is_among(text_[begin - 2], digits) &&
            is_among(text_[begin], digits))
            origin_.refuse("this number has a decimal comma: write it with a point");
        origin_.refuse(
            message("'=' or ']' is needed after {}. A line is key = value, a [table], "
                    "or a comment after #",
                    in_quotes(text_.substr(begin, std::min<std::size_t>(at_ - begin, 40)))));
    }

    Origin origin_;
    std::u32string text_;
    std::size_t at_ = 0;
    std::string plain_;
    std::vector<Opened> open_;
    std::size_t dots_ = 0;
    bool is_value_ = false;
};

} // namespace

std::string plain_toml(std::string_view text, const Origin& origin) {
    return Respeller(std::string(text) + '\n', origin).whole();
}

} // namespace quern::formats::cases
