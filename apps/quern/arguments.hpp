#pragma once

#include <quern/formats/suggestion.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace quern::command {

enum class Repeat : std::uint8_t {
    never,
    /// The flag may be given again.
    flag,
    /// One flag also takes several values.
    values,
};

struct Flag {
    std::string name;
    /// How the help calls its value. Empty for a switch.
    std::string value;
    std::string help;
    Repeat repeat = Repeat::never;
    char letter = '\0';
    /// If not empty, the value may be left out: the next word is it only if it ends so.
    std::string optional_ending;
    /// Tells an operand that follows the flag's values from one of them. May be null.
    bool (*is_operand)(const std::string& word) = nullptr;
};

/// A subcommand's part of the command line. Whatever is wrong with it is an InvalidArgument.
class Arguments {
public:
    Arguments(const std::vector<std::string>& words, const std::vector<Flag>& flags);

    /// The words that belong to no flag.
    const std::vector<std::string>& operands() const { return operands_; }
    /// Empty if there is none.
    std::string first_operand() const { return operands_.empty() ? "" : operands_.front(); }

    bool has(const std::string& flag) const { return values_.contains(flag); }
    std::vector<std::string> all(const std::string& flag) const;
    /// The values of each use of the flag.
    std::vector<std::vector<std::string>> groups(const std::string& flag) const;
    std::optional<std::string> text(const std::string& flag) const;
    /// One of the choices, in whatever letter case it was typed.
    std::optional<std::string> choice(const std::string& flag,
                                      const std::vector<std::string>& choices) const;
    /// A finite number.
    std::optional<double> real(const std::string& flag) const;
    std::optional<std::int64_t> integer(const std::string& flag, std::int64_t least,
                                        std::int64_t most = INT64_MAX) const;

private:
    std::vector<std::string> operands_;
    std::map<std::string, std::vector<std::vector<std::string>>> values_;
};

/// `what` names the value in the error.
std::int64_t integer_from(const std::string& text, const std::string& what, std::int64_t least,
                          std::int64_t most = INT64_MAX);
double real_from(const std::string& text, const std::string& what);

/// Splits NAME=VALUE.
std::pair<std::string, std::string> split_assignment(const std::string& text,
                                                     const std::string& what);
std::vector<std::string> split(const std::string& text, const std::string& separators);
std::string lower_case(std::string_view text);
inline bool same_name(std::string_view a, std::string_view b) {
    return lower_case(a) == lower_case(b);
}

template <class Enumeration, class Names>
std::string name_of(Enumeration value, const Names& names) {
    return std::string(names.at(static_cast<std::size_t>(value)));
}

using formats::suggestion;

} // namespace quern::command
