// What a case file holds, with the place of each value.
#pragma once

#include <quern/error.hpp>

#include <cstdint>
#include <span>
#include <vector>

namespace quern::formats::cases {

/// A file and perhaps its line, or the flag that gave an override.
struct Origin {
    std::string source;
    std::size_t line = 0;
    bool is_override = false;

    Origin at(std::size_t other_line) const { return {source, other_line, is_override}; }
    std::string text() const;
    /// Throws FileError for a file, and InvalidArgument for an override.
    [[noreturn]] void refuse(std::string_view cause) const;
};

struct Entry {
    enum class Kind : std::uint8_t { table, list, number, flag, text };

    Kind kind = Kind::table;
    std::string key{};
    /// "sides.left.velocity", for an item of that list too.
    std::string path{};
    Origin origin{};
    /// 0 or 1 for a flag.
    double number = 0;
    std::string text{};
    /// In the order of the file.
    std::vector<Entry> parts{};

    bool is(Kind other) const { return kind == other; }
    /// Null if there is none.
    const Entry* find(std::string_view name) const;
    /// Refuses a table without it, and shows `example` as its value.
    const Entry& need(std::string_view name, std::string_view example) const;
    /// The value, short, for messages.
    std::string shown() const;

    /// The cause follows the path: "must be above 0".
    template <class... Values>
    [[noreturn]] void refuse(std::string_view pattern, const Values&... values) const {
        origin.refuse(path + ' ' + message(pattern, values...));
    }
    /// Refuses the keys of this table that are not among `allowed`, as meaningless for `what`.
    void allow_only(std::string_view allowed, std::string_view what) const;

    bool flag() const;
    const std::string& word() const;
    /// Its place among the names, whatever its case.
    std::size_t index_in(std::span<const std::string_view> names) const;
    template <class Choice> Choice choice(std::span<const std::string_view> names) const {
        return static_cast<Choice>(index_in(names));
    }
};

/// Of a text with a blank between each two.
std::vector<std::string> words_of(std::string_view text);
bool has_word(std::string_view text, std::string_view word);

/// Strict TOML in ASCII, line for line, from UTF-8 text as people type it.
std::string plain_toml(std::string_view text, const Origin& origin);
Entry parse_toml(std::string_view text, const Origin& origin);

/// "fluid.viscosity=1e-3"
void apply_override(Entry& root, std::string_view assignment, const Origin& origin);
/// Refuses unknown keys, keys that exclude each other and unfit names. Afterwards the root has all
/// its tables, and each side that is given is a table.
void check_keys(Entry& root);
/// Whether it could be part of a file's name on any system.
bool is_fit_name(std::string_view name);
void require_fit_name(const std::string& name, const Origin& origin);

} // namespace quern::formats::cases
