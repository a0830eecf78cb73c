#include "text.hpp"

#include <quern/formats/suggestion.hpp>
#include <quern/message.hpp>

#include <algorithm>
#include <numeric>
#include <utility>

namespace quern::formats {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : a) {
        auto diagonal = row[0]++;
        for (std::size_t j = 0; j < b.size(); ++j) {
            const auto replaced = diagonal + (letter == b[j] ? 0 : 1);
            diagonal = std::exchange(row[j + 1], std::min({replaced, row[j] + 1, row[j + 1] + 1}));
        }
    }
    return row.back();
}

} // namespace

std::string suggestion(const std::string& word, const std::vector<std::string>& names) {
    std::string nearest;
    // In halves of an edit: a name that the word begins is nearer than any other that differs.
    std::size_t least = word.size() > 3 ? 6 : 4;
    for (const auto& name : names) {
        const bool is_start = word.size() > 2 && name.starts_with(word);
        const auto distance = is_start ? 1 : 2 * edit_distance(lower_case(word), lower_case(name));
        if (distance >= least) continue;
        least = distance;
        nearest = name;
    }
    return nearest.empty() ? "" : message(" Did you mean '{}'?", nearest);
}

} // namespace quern::formats
