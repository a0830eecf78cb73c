#include <quern/formats/expression.hpp>

#include <algorithm>
#include <cstdio>

namespace quern::formats::expression {
namespace {

/// What a word processor, a web page or a PDF makes of each sign.
constexpr std::array<std::pair<std::string_view, std::u32string_view>, 11> pasted_signs{{
    {" ", U"\t\n\v\f\r\u00A0\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200A\u200B\u202F"
          U"\u205F\u2060\u3000\uFEFF"},
    {"-", U"\u2010\u2011\u2012\u2013\u2014\u2212\uFE63\uFF0D"},
    {"*", U"\u00D7\u2217"},
    {"/", U"\u00F7\u2215"},
    {"<=", U"\u2264"},
    {">=", U"\u2265"},
    {"!=", U"\u2260"},
    {"...", U"\u2026"},
    {"'", U"\u2018\u2019"},
    {"\"", U"\u201C\u201D"},
    {"~", U"\u02DC\u223C"},
}};

class Lexer {
public:
    explicit Lexer(std::string_view text) : text_(text) {
        for (const auto& character : characters_of(text)) {
            const auto* pasted = std::ranges::find_if(pasted_signs, [&](const auto& sign) {
                return sign.second.find(character.code) != std::u32string_view::npos;
            });
            const auto plain =
                pasted != pasted_signs.end() ? pasted->first : typed(character.place);
            plain_ += plain;
            origins_.insert(origins_.end(), plain.size(), character);
            letters_.insert(letters_.end(), plain.size(),
                            pasted == pasted_signs.end() && character.is_letter());
        }
    }

    Token next() {
        while (peek() == ' ') ++at_;
        if (at_ == plain_.size()) return {Token::Kind::end, "", {text_.size(), text_.size()}};
        const auto begin = at_;
        const auto kind = scan();
        auto word = plain_.substr(begin, at_ - begin);
        if (kind == Token::Kind::string) word = word.substr(1, word.size() - 2);
        constexpr std::array keywords{"and", "or", "not", "if",    "else",
                                      "is",  "in", "for", "lambda"};
        const bool is_keyword = kind == Token::Kind::name && std::ranges::count(keywords, word) > 0;
        return {is_keyword ? Token::Kind::symbol : kind,
                word,
                {origins_[begin].place.begin, origins_[at_ - 1].place.end}};
    }

private:
    std::string_view typed(Place place) const {
        return text_.substr(place.begin, place.end - place.begin);
    }
    char peek(std::size_t ahead = 0) const {
        return at_ + ahead < plain_.size() ? plain_[at_ + ahead] : '\0';
    }
    bool at_digit(std::size_t ahead = 0) const { return peek(ahead) >= '0' && peek(ahead) <= '9'; }
    bool at_word() const { return at_digit() || (at_ < plain_.size() && letters_[at_]); }

    Token::Kind scan() {
        if (at_digit() || (peek() == '.' && at_digit(1))) return scan_number();
        if (peek() == '\'' || peek() == '"') return scan_string();
        if (!at_word()) return scan_symbol();
        while (at_word()) ++at_;
        return Token::Kind::name;
    }

    /// It takes all that may be meant as part of the number, so that `2x` is refused as a whole.
    Token::Kind scan_number() {
        const bool is_hexadecimal = peek(1) == 'x' || peek(1) == 'X';
        const auto point = plain_.find_first_not_of("0123456789_", at_);
        while (at_word() || (peek() == '.' && at_ == point)) {
            const bool is_exponent = !is_hexadecimal && (peek() == 'e' || peek() == 'E');
            at_ += is_exponent && (peek(1) == '-' || peek(1) == '+') && at_digit(2) ? 2 : 1;
        }
        return Token::Kind::number;
    }

    Token::Kind scan_string() {
        const auto close = plain_.find(peek(), at_ + 1);
        if (close == std::string::npos) fail(origins_[at_].place, "this quote is never closed");
        at_ = close + 1;
        return Token::Kind::string;
    }

    Token::Kind scan_symbol() {
        for (const std::string_view symbol :
             {"...", "**", "//", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||"}) {
            if (plain_.compare(at_, symbol.size(), symbol) != 0) continue;
            at_ += symbol.size();
            return Token::Kind::symbol;
        }
        const auto [code, place] = origins_[at_];
        if (std::string_view("+-*/%@~&|^<>()[],:.=!").find(peek()) != std::string_view::npos) {
            ++at_;
            return Token::Kind::symbol;
        }
        if (code == 0xFFFD) fail(place, "this is not UTF-8 text");
        std::array<char, 16> number{};
        std::snprintf(number.data(), number.size(), "U+%04X", static_cast<unsigned>(code));
        fail(place, "the character '{}' ({}) has no meaning in an expression", typed(place),
             number.data());
    }

    std::string_view text_;
    std::string plain_;
    /// For each byte of the plain text.
    std::vector<Character> origins_;
    std::vector<bool> letters_;
    std::size_t at_ = 0;
};

} // namespace

std::vector<Token> tokens_of(std::string_view text) {
    Lexer lexer(text);
    std::vector<Token> tokens{lexer.next()};
    while (tokens.back().kind != Token::Kind::end) tokens.push_back(lexer.next());
    return tokens;
}

bool is_name(std::string_view text) try {
    const auto first = tokens_of(text).front();
    return first.kind == Token::Kind::name && first.text == text;
} catch (const PlacedError&) {
    return false;
}

} // namespace quern::formats::expression
