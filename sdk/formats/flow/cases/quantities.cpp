// Numbers, vectors and fields from entries.
#include "draft.hpp"
#include "text.hpp"

#include <quern/formats/expression.hpp>
#include <quern/formats/number.hpp>

#include <cmath>

namespace quern::formats::cases {
namespace {

/// Products of a few numbers within these stay within f64.
constexpr double least_magnitude = 1e-30;
constexpr double most_magnitude = 1e30;

/// 1,5 and 1 000, also before a unit.
void refuse_separators(const Entry& entry) {
    const auto text = std::string_view(entry.text);
    const auto number = text.substr(0, text.find_first_not_of("-0123456789 ,.'"));
    const bool is_all = number.size() == text.size() && number.find('-', 1) == std::string::npos;
    if ((is_all || number.find(',') != std::string::npos) && !parse_real(number))
        entry.origin.refuse(message("{}: {}", entry.path, why_no_number(number)));
}

Formula compiled(const Entry& entry, std::string_view variables, Constants& constants) try {
    return {entry.text, variables, constants};
} catch (const expression::PlacedError& error) {
    const auto before = std::string_view(entry.text).substr(0, error.place.begin);
    entry.origin.refuse(message("{}, column {} of the formula: {}", entry.path,
                                expression::characters_of(before).size() + 1,
                                pointing_at(entry.text, error)));
}

} // namespace

void require_vector(const Entry& entry) {
    if (entry.is(Entry::Kind::list) && (entry.parts.size() == 2 || entry.parts.size() == 3)) return;
    entry.refuse("must be [x, y] or [x, y, z], not {}{}", entry.shown(),
                 entry.parts.size() > 3 ? ". A decimal comma must be a point" : "");
}

Vector Draft::middle() const {
    Vector point = extent.value_or(Vector{});
    for (std::size_t axis = 0; axis < 3; ++axis) point[axis] = corner[axis] + point[axis] / 2;
    return point;
}

void Draft::note(std::string text) {
    if (std::ranges::count(result.notes, text) == 0) result.notes.push_back(std::move(text));
}

Formula Draft::formula(const Entry& entry, Measure measure, std::string_view variables) {
    Formula made(entry.number);
    if (entry.is(Entry::Kind::text)) {
        refuse_separators(entry);
        const auto quantity = quantity_in(entry, measure);
        made = quantity ? Formula(*quantity) : compiled(entry, variables, constants);
    } else if (!entry.is(Entry::Kind::number)) {
        entry.refuse("must be a number, not {}", entry.shown());
    }
    if (made.is_constant() && !(std::abs(made()) <= most_magnitude))
        entry.refuse("must be a finite number of at most {}, not {}", most_magnitude,
                     entry.shown());
    return made;
}

double Draft::number(const Entry& entry, Measure measure, Bound bound) {
    const double value = formula(entry, measure, "")();
    if (bound == Bound::not_negative && value < 0)
        entry.refuse("must be 0 or more, not {}", entry.shown());
    if (bound == Bound::positive && value < least_magnitude)
        entry.refuse("must be above {}, not {}", value > 0 ? least_magnitude : 0, entry.shown());
    return value;
}

std::optional<double> Draft::number(const Entry& table, std::string_view key, Measure measure,
                                    Bound bound) {
    const auto* entry = table.find(key);
    return entry ? std::optional(number(*entry, measure, bound)) : std::nullopt;
}

Index Draft::whole(const Entry& entry, Index least, Index most) {
    const double value = number(entry, Measure::none);
    if (value != std::trunc(value) || value < static_cast<double>(least) ||
        value > static_cast<double>(most))
        entry.refuse("must be a whole number from {} to {}, not {}", least, most, entry.shown());
    return static_cast<Index>(value);
}

Vector Draft::vector(const Entry& entry, Measure measure, double z, Bound bound) {
    require_vector(entry);
    Vector values{0, 0, z};
    for (std::size_t axis = 0; axis < entry.parts.size(); ++axis)
        values[axis] = number(entry.parts[axis], measure, bound);
    return values;
}

Vector Draft::flow_vector(const Entry& entry, Measure measure) {
    auto values = vector(entry, measure);
    if (dimensions() == 2 && std::exchange(values[2], 0) != 0)
        note(message("the z of {} is left out in two dimensions", entry.path));
    return values;
}

lbm::ScalarField Draft::scalar_field(const Entry& entry, Measure measure) {
    return [made = formula(entry, measure, "xyz"), shift = cut, entry](const Vector& position) {
        const Vector point{position[0], position[1], position[2] + shift};
        const double value = made(point);
        if (!std::isfinite(value))
            entry.refuse("{} is no finite number at x = {}, y = {}, z = {}", entry.shown(),
                         rounded(point[0]), rounded(point[1]), rounded(point[2]));
        return value;
    };
}

Velocity Draft::velocity(const Entry& entry) {
    require_vector(entry);
    std::vector<lbm::ScalarField> parts;
    bool is_constant = true;
    for (const auto& part : entry.parts) {
        is_constant = formula(part, Measure::speed, "xyz").is_constant() && is_constant;
        if (parts.size() < dimensions()) parts.push_back(scalar_field(part, Measure::speed));
    }
    if (is_constant) return {flow_vector(entry, Measure::speed)};
    return {.field = [parts](const Vector& position) {
        Vector values{};
        for (std::size_t axis = 0; axis < parts.size(); ++axis)
            values[axis] = parts[axis](position);
        return values;
    }};
}

} // namespace quern::formats::cases
