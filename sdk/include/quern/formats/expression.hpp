// Expressions in Python's grammar: their text, tokens and tree, and errors that point into them.
#pragma once

#include <quern/error.hpp>

#include <cstdint>
#include <vector>

namespace quern::formats::expression {

/// In bytes.
struct Place {
    std::size_t begin = 0;
    std::size_t end = 0;
};

struct PlacedError : Error {
    PlacedError(const Error& error, Place at) : Error(error), place(at) {}
    Place place;
};

template <class... Values>
[[noreturn]] void fail(Place place, std::string_view pattern, const Values&... values) {
    throw PlacedError(InvalidArgument(pattern, values...), place);
}

/// Gives a place to the errors that have none.
template <class Work> auto placing_errors(Place place, const Work& work) try {
    return work();
} catch (const PlacedError&) {
    throw;
} catch (const Error& error) {
    throw PlacedError(error, place);
}

struct Character {
    /// U+FFFD for a byte that is not UTF-8.
    char32_t code = 0;
    Place place;

    /// On a terminal.
    std::size_t columns() const;
    bool is_letter() const;
};

std::vector<Character> characters_of(std::string_view text);

/// The message, then the part of the text around the place, with a caret under it.
std::string pointing_at(std::string_view text, const PlacedError& error);

struct Token {
    /// Python's keywords are symbols.
    enum class Kind : std::uint8_t { name, number, string, symbol, end };

    Kind kind = Kind::end;
    /// With typographic signs made plain. A string has no quotes.
    std::string text;
    Place place;
};

/// The last one is of the kind `end`.
std::vector<Token> tokens_of(std::string_view text);

/// Whether an expression could refer to an input by it.
bool is_name(std::string_view text);

struct Node {
    enum class Kind : std::uint8_t {
        /// A name, a number, a string or `...`.
        leaf,
        /// What is left out of a slice.
        nothing,
        tuple,
        list,
        /// Begin, end and step.
        slice,
        unary,
        /// Operands with operators of one precedence between them. A long sum is thus no deep tree.
        arithmetic,
        comparison,
        logic,
        /// The value if true, the condition, and the value if false.
        conditional,
        /// The token is the name after the dot.
        attribute,
        /// The callee, then the arguments.
        call,
        /// An argument, whose token is its name.
        keyword,
        subscript,
    };

    Kind kind = Kind::nothing;
    /// The leaf, or the first operator or bracket.
    Token token{};
    /// All of its text.
    Place place{};
    std::vector<Node> parts{};
    /// Those between the parts.
    std::vector<Token> operators{};
    /// Of its tree.
    int height = 1;
};

/// What `^` means: Python's exclusive or, or the same as `**`.
enum class Caret : std::uint8_t { exclusive_or, power };

/// Throws PlacedError.
Node parse(std::string_view text, Caret caret = Caret::exclusive_or);

} // namespace quern::formats::expression
