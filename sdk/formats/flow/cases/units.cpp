#include "units.hpp"
#include "text.hpp"

#include <quern/formats/number.hpp>

#include <numbers>

namespace quern::formats::cases {
namespace {

struct Unit {
    Measure measure;
    std::string_view name;
    double factor;
};

constexpr std::array<Unit, 41> known_units{{
    {Measure::length, "m", 1},
    {Measure::length, "cm", 1e-2},
    {Measure::length, "mm", 1e-3},
    {Measure::length, "um", 1e-6},
    {Measure::length, "km", 1e3},
    {Measure::length, "in", 0.0254},
    {Measure::length, "ft", 0.3048},
    {Measure::area, "m2", 1},
    {Measure::area, "cm2", 1e-4},
    {Measure::area, "mm2", 1e-6},
    {Measure::time, "s", 1},
    {Measure::time, "ms", 1e-3},
    {Measure::time, "us", 1e-6},
    {Measure::time, "min", 60},
    {Measure::time, "h", 3600},
    {Measure::speed, "m/s", 1},
    {Measure::speed, "cm/s", 1e-2},
    {Measure::speed, "mm/s", 1e-3},
    {Measure::speed, "km/h", 1 / 3.6},
    {Measure::speed, "ft/s", 0.3048},
    {Measure::speed, "mph", 0.44704},
    {Measure::speed, "kn", 1852 / 3600.},
    {Measure::acceleration, "m/s2", 1},
    {Measure::density, "kg/m3", 1},
    {Measure::density, "g/cm3", 1e3},
    {Measure::viscosity, "m2/s", 1},
    {Measure::viscosity, "mm2/s", 1e-6},
    {Measure::viscosity, "cSt", 1e-6},
    {Measure::dynamic_viscosity, "Pa s", 1},
    {Measure::dynamic_viscosity, "mPa s", 1e-3},
    {Measure::dynamic_viscosity, "cP", 1e-3},
    {Measure::pressure, "Pa", 1},
    {Measure::pressure, "kPa", 1e3},
    {Measure::pressure, "mbar", 1e2},
    {Measure::pressure, "bar", 1e5},
    {Measure::pressure, "psi", 6894.757293168},
    {Measure::angle, "deg", 1},
    {Measure::angle, "rad", 180 / std::numbers::pi},
    {Measure::spin, "rad/s", 1},
    {Measure::spin, "deg/s", std::numbers::pi / 180},
    {Measure::spin, "rpm", std::numbers::pi / 30},
}};

std::string plain_unit(std::string_view typed) {
    constexpr std::array<std::pair<std::string_view, std::string_view>, 11> spellings{{
        {"\u00B2", "2"},
        {"\u00B3", "3"},
        {"\u00B5", "u"},
        {"\u03BC", "u"},
        {"\u00B0", "deg"},
        {"\u00B7", " "},
        {"a*s", "a s"},
        {"a.s", "a s"},
        {"\u202F", ""},
        {" / ", "/"},
        {"^", ""},
    }};
    std::string unit(typed);
    for (const auto& [from, to] : spellings)
        if (const auto at = unit.find(from); at != std::string::npos)
            unit.replace(at, from.size(), to);
    return std::string(trimmed(unit));
}

double factor_of(const Entry& entry, const std::string& name, Measure measure) {
    std::vector<std::string_view> fitting;
    for (const auto& unit : known_units) {
        if (unit.measure != measure) continue;
        if (unit.name == name) return unit.factor;
        fitting.push_back(unit.name);
    }
    if (fitting.empty()) entry.refuse("is a plain number, and cannot be {}", entry.shown());
    entry.refuse("cannot be in {}. Its units are: {}{}", excerpt(name), join(fitting),
                 has_word("pi x y z t U L Lx Ly Lz nu rho", name) ? ". A product needs its *" : "");
}

} // namespace

std::optional<double> quantity_in(const Entry& entry, Measure measure) {
    const auto text = trimmed(entry.text);
    for (auto length = std::min<std::size_t>(text.size(), 40); length > 0; --length) {
        const auto number = parse_real(text.substr(0, length));
        if (!number) continue;
        const auto unit = plain_unit(text.substr(length));
        if (unit.empty()) return std::nullopt;
        const char first = lower_case(unit)[0];
        const bool is_formula = unit.find_first_of("*+-()<>") != std::string::npos ||
                                has_word("if and or", unit.substr(0, unit.find(' ')));
        if (first < 'a' || first > 'z' || is_formula || text[length] == '^') return std::nullopt;
        return *number * factor_of(entry, unit, measure);
    }
    return std::nullopt;
}

double length_unit(const Entry& entry) {
    return factor_of(entry, plain_unit(entry.word()), Measure::length);
}

} // namespace quern::formats::cases
