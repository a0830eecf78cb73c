#include "entry.hpp"

#include <algorithm>

// A namespace of our own keeps this copy apart from another version in the same program.
#define toml quern_toml
#define TOML_HEADER_ONLY 1
#define TOML_ENABLE_FORMATTERS 0
// As in TOML 1.1, an inline table may span lines.
#define TOML_ENABLE_UNRELEASED_FEATURES 1
#include <toml++/toml.h>

static_assert(TOML_LIB_MAJOR == 3, "quern needs toml++ 3");

namespace quern::formats::cases {
namespace {

void copy_node(const toml::node& node, Entry& entry);

void copy_table(const toml::table& table, Entry& entry) {
    std::vector<const toml::key*> keys;
    for (const auto& [key, value] : table) keys.push_back(&key);
    std::sort(keys.begin(), keys.end(),
              [](const auto* a, const auto* b) { return a->source().begin < b->source().begin; });
    for (const auto* key : keys) {
        auto& part = entry.parts.emplace_back();
        part.key = key->str();
        part.path = entry.path.empty() ? part.key : entry.path + '.' + part.key;
        part.origin = entry.origin.at(key->source().begin.line);
        copy_node(*table.get(key->str()), part);
    }
}

void copy_node(const toml::node& node, Entry& entry) {
    entry.kind = Entry::Kind::number;
    if (const auto* table = node.as_table()) {
        entry.kind = Entry::Kind::table;
        copy_table(*table, entry);
    } else if (const auto* list = node.as_array()) {
        entry.kind = Entry::Kind::list;
        for (const auto& item : *list) {
            entry.parts.push_back(
                {.path = entry.path, .origin = entry.origin.at(item.source().begin.line)});
            copy_node(item, entry.parts.back());
        }
    } else if (const auto* text = node.as_string()) {
        entry.kind = Entry::Kind::text;
        entry.text = text->get();
    } else if (const auto* flag = node.as_boolean()) {
        entry.kind = Entry::Kind::flag;
        entry.number = flag->get() ? 1 : 0;
    } else if (const auto* whole = node.as_integer()) {
        entry.number = static_cast<double>(whole->get());
    } else if (const auto* real = node.as_floating_point()) {
        entry.number = real->get();
    } else {
        entry.refuse("cannot be a date");
    }
}

} // namespace

Entry parse_toml(std::string_view text, const Origin& origin) try {
    Entry root{.origin = origin};
    copy_node(toml::parse(plain_toml(text, origin)), root);
    return root;
} catch (const toml::parse_error& error) {
    // It begins "Error while parsing table header: ".
    const auto cause = error.description();
    // It garbles the name.
    if (cause.find("cannot redefine existing table") != std::string_view::npos)
        origin.at(error.source().begin.line)
            .refuse("this table is there already: give it another name, or join the two");
    const auto colon = cause.find(": ");
    origin.at(error.source().begin.line)
        .refuse(message("this is not TOML: {}",
                        cause.substr(colon == std::string_view::npos ? 0 : colon + 2)));
}

} // namespace quern::formats::cases
