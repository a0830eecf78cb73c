// Which keys a case has, and how overrides take their place.
#include "entry.hpp"
#include "text.hpp"

#include <quern/formats/suggestion.hpp>

#include <algorithm>

namespace quern::formats::cases {
namespace {

constexpr std::string_view side_keys = "left right bottom top back front";
constexpr std::string_view top_tables =
    "domain fluid reference sides body start method run output probe";

struct TableKeys {
    /// NAME stands for any key.
    std::string_view path;
    std::string_view keys;
};

constexpr std::array<TableKeys, 13> known_tables{{
    {"", "version name domain fluid reference sides body start method run output probe"},
    {"domain", "size origin cells spacing"},
    {"fluid", "name density viscosity dynamic_viscosity reynolds acceleration"},
    {"reference", "speed length drag_direction lift_direction"},
    {"sides", side_keys},
    {"sides.NAME", "type velocity profile pressure absorbs modulation"},
    {"body.NAME", "shape file size diameter radius length axis units scale chord width depth "
                  "invert position rotation angle_of_attack role reference_area velocity spin"},
    {"start", "velocity pressure"},
    {"method", "lattice collision magic smagorinsky storage mach ramp"},
    {"run", "steps time most_time steady_tolerance periodic_tolerance"},
    {"output", "every fields pictures slice sample_every average_from"},
    {"output.slice", "axis position"},
    {"probe.NAME", "position"},
}};

constexpr std::array<TableKeys, 6> alternatives{{
    {"domain", "cells spacing"},
    {"fluid", "viscosity dynamic_viscosity reynolds"},
    {"body.NAME", "shape file"},
    {"body.NAME", "diameter radius"},
    {"body.NAME", "rotation angle_of_attack"},
    {"run", "steps time most_time"},
}};

std::string pattern_of(std::string_view table, const std::string& key) {
    if (table.empty()) return key;
    return message("{}.{}", table, has_word("sides body probe", table) ? "NAME" : key);
}

const TableKeys* keys_of(std::string_view pattern) {
    for (const auto& table : known_tables)
        if (table.path == pattern) return &table;
    return nullptr;
}

/// Where else a key belongs.
std::vector<std::string> homes_of(const std::string& key) {
    std::vector<std::string> homes;
    for (const auto& [path, keys] : known_tables)
        if (has_word(keys, key))
            homes.push_back(path.empty() ? "the lines before the first table"
                                         : message("[{}]", path));
    return homes;
}

[[noreturn]] void refuse_unknown(const Entry& table, const Entry& entry, std::string_view keys) {
    const auto what = table.path.empty() ? message("there is no {}",
                                                   entry.is(Entry::Kind::table) ? "table" : "key")
                                         : message("[{}] has no key", table.path);
    const auto homes = homes_of(entry.key);
    auto advice = homes.empty() ? suggestion(entry.key, words_of(keys))
                                : message(" It belongs in {}.", join(homes, " or "));
    for (const auto& other : known_tables) {
        const auto near = advice.empty() ? suggestion(entry.key, words_of(other.keys)) : "";
        if (near.empty() || other.path.empty()) continue;
        advice = message("{}, in [{}]?", near.substr(0, near.size() - 1), other.path);
    }
    entry.origin.refuse(message("{} {}.{} The keys here are: {}", what, excerpt(entry.key), advice,
                                join(words_of(keys))));
}

void refuse_rivals(const Entry& table, std::string_view keys) {
    const Entry* first = nullptr;
    for (const auto& part : table.parts) {
        if (!has_word(keys, part.key)) continue;
        if (first)
            part.refuse("and {} ({}) exclude each other: keep one", first->key,
                        first->origin.text());
        first = &part;
    }
}

/// left = "wall" is short for left = {type = "wall"}, and a slice may be just its axis.
void spell_out(Entry& entry, std::string_view pattern) {
    if (!entry.is(Entry::Kind::text) || !has_word("sides.NAME output.slice", pattern)) return;
    Entry part = entry;
    part.key = pattern == "sides.NAME" ? "type" : "axis";
    entry.kind = Entry::Kind::table;
    entry.parts = {part};
}

void check_table(Entry& table, const std::string& pattern) {
    const auto* known = keys_of(pattern);
    const bool holds_names = pattern == "body" || pattern == "probe";
    if (!known && !holds_names) return;
    spell_out(table, pattern);
    if (!table.is(Entry::Kind::table)) {
        const auto named = table.path.substr(0, table.path.find('.'));
        table.refuse("must be a table, as in [{}], not {}",
                     has_word("body probe", named) ? named + ".NAME" : table.path, table.shown());
    }
    for (auto& part : table.parts) {
        if (holds_names)
            require_fit_name(part.key, part.origin);
        else if (!has_word(known->keys, part.key))
            refuse_unknown(table, part, known->keys);
        check_table(part, pattern_of(pattern, part.key));
    }
    for (const auto& [path, keys] : alternatives)
        if (path == pattern) refuse_rivals(table, keys);
}

void refuse_clashes(const Entry& root) {
    std::vector<const Entry*> named;
    for (const auto* group : {root.find("body"), root.find("probe")}) {
        constexpr std::size_t most_named = 1000;
        if (group->parts.size() > most_named)
            group->refuse("has {} entries, and at most {} are possible", group->parts.size(),
                          most_named);
        for (const auto& entry : group->parts) {
            for (const auto* other : named)
                if (lower_case(other->key) == lower_case(entry.key))
                    entry.refuse("and {} ({}) need names that differ by more than case",
                                 other->path, other->origin.text());
            named.push_back(&entry);
        }
    }
}

bool is_displaced(std::string_view table, const std::string& key, const Entry& other) {
    if (table == "fluid" && key == "name" && !other.origin.is_override)
        return has_word("density viscosity dynamic_viscosity reynolds", other.key);
    return std::ranges::any_of(alternatives, [&](const TableKeys& group) {
        return group.path == table && has_word(group.keys, key) && has_word(group.keys, other.key);
    });
}

/// `given` is the one part of a table of the override, whose dotted key has `depth` more parts.
void put(Entry& table, const std::string& pattern, Entry given, std::size_t depth) {
    std::erase_if(table.parts, [&](const Entry& other) {
        return other.key != given.key && is_displaced(pattern, given.key, other);
    });
    for (auto& old : table.parts) {
        if (old.key != given.key) continue;
        const auto inner = pattern_of(pattern, old.key);
        spell_out(old, inner);
        if (depth > 0 && old.is(Entry::Kind::table))
            put(old, inner, std::move(given.parts[0]), depth - 1);
        else
            old = std::move(given);
        return;
    }
    table.parts.push_back(std::move(given));
}

} // namespace

bool is_fit_name(std::string_view name) {
    const auto is_unfit = [](unsigned char c) {
        return c < ' ' || std::string_view("/\\:*?\"<>|\x7F").find(static_cast<char>(c)) !=
                              std::string_view::npos;
    };
    return !name.empty() && name.size() <= 100 && trimmed(name) == name && name.front() != '.' &&
           name.back() != '.' && std::ranges::none_of(name, is_unfit);
}

void require_fit_name(const std::string& name, const Origin& origin) {
    if (is_fit_name(name)) return;
    origin.refuse(
        message("the name {} could not be part of a file's name. It takes 1 to 100 bytes, "
                "none of / \\ : * ? \" < > |, and no point or blank at its ends",
                excerpt(name)));
}

void apply_override(Entry& root, std::string_view assignment, const Origin& origin) {
    const auto sign = assignment.find('=');
    if (sign == std::string_view::npos || trimmed(assignment.substr(0, sign)).empty() ||
        assignment.find_first_of("\r\n") != std::string_view::npos ||
        assignment.find_first_of("#[") < sign)
        origin.refuse(message("{} is not of the form KEY=VALUE, as in fluid.viscosity=1e-3",
                              excerpt(assignment)));
    const auto parsed = [&](std::string_view text) {
        try {
            return parse_toml(text, origin);
        } catch (const InvalidArgument& error) {
            throw InvalidArgument("{} (in {})", error.what(), excerpt(assignment));
        }
    };
    const auto path = parsed(message("{}=0", assignment.substr(0, sign)));
    std::size_t depth = 0;
    for (const auto* part = path.parts.data(); !part->parts.empty(); part = part->parts.data())
        ++depth;
    put(root, "", std::move(parsed(assignment).parts[0]), depth);
}

void check_keys(Entry& root) {
    check_table(root, "");
    for (const auto& name : words_of(top_tables))
        if (!root.find(name))
            root.parts.push_back({.key = name, .path = name, .origin = root.origin});
    refuse_clashes(root);
}

} // namespace quern::formats::cases
