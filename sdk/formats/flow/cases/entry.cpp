#include "entry.hpp"
#include "text.hpp"

#include <quern/formats/suggestion.hpp>

#include <algorithm>

namespace quern::formats::cases {

std::string Origin::text() const {
    return is_override || line == 0 ? source : message("{}:{}", source, line);
}

void Origin::refuse(std::string_view cause) const {
    throw_error(is_override ? ErrorKind::invalid_argument : ErrorKind::file,
                message("{}: {}", text(), cause));
}

const Entry* Entry::find(std::string_view name) const {
    for (const auto& part : parts)
        if (part.key == name) return &part;
    return nullptr;
}

const Entry& Entry::need(std::string_view name, std::string_view example) const {
    if (const auto* found = find(name)) return *found;
    refuse("needs '{}', as in {} = {}", name, name, example);
}

std::string Entry::shown() const {
    switch (kind) {
    case Kind::table: return "a table";
    case Kind::list: return message("a list of {}", parts.size());
    case Kind::number: return to_text(number);
    case Kind::flag: return to_text(number != 0);
    case Kind::text: break;
    }
    return excerpt(text);
}

void Entry::allow_only(std::string_view allowed, std::string_view what) const {
    for (const auto& part : parts)
        if (!has_word(allowed, part.key))
            part.refuse("has no meaning for {}, which takes: {}", what, join(words_of(allowed)));
}

bool Entry::flag() const {
    if (!is(Kind::flag)) refuse("must be true or false, not {}", shown());
    return number != 0;
}

const std::string& Entry::word() const {
    if (!is(Kind::text)) refuse("must be text in quotes, not {}", shown());
    return text;
}

std::size_t Entry::index_in(std::span<const std::string_view> names) const {
    for (std::size_t i = 0; i < names.size(); ++i)
        if (lower_case(names[i]) == lower_case(trimmed(text))) return i;
    refuse("cannot be {}.{} The choices are: {}", shown(),
           is(Kind::text) ? suggestion(text, {names.begin(), names.end()}) : "", join(names));
}

std::vector<std::string> words_of(std::string_view text) {
    std::vector<std::string> words;
    for (std::size_t at = 0; at < text.size(); at += words.back().size() + 1)
        words.emplace_back(text.substr(at, text.find(' ', at) - at));
    return words;
}

bool has_word(std::string_view text, std::string_view word) {
    const auto words = words_of(text);
    return std::find(words.begin(), words.end(), word) != words.end();
}

} // namespace quern::formats::cases
