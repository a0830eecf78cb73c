#include <quern/error.hpp>
#include <quern/nbody/units.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace quern::nbody {
namespace {

/// CODATA 2018 and 2022.
constexpr double newtons_constant = 6.6743e-11;
/// IAU 2012 Resolution B2, and 2015 Resolution B2.
constexpr double astronomical_unit = 149597870700;
constexpr double parsec = astronomical_unit * 648000 / std::numbers::pi;
constexpr double julian_year = 365.25 * 86400;

struct KnownUnit {
    Dimension dimension;
    std::string_view name;
    double size;
    /// In lower case, each between blanks.
    std::string_view spellings;
};

// The masses of the Sun and the planets are given by GM, which is known far better than G is, and
// so G drops out of their systems. Those of the Sun (in TDB) and the Earth are from the IAU 2009
// system of constants; Jupiter's, and the radii, are the nominal ones of IAU 2015 Resolution B3.
constexpr auto known_units = std::to_array<KnownUnit>({
    {Dimension::length, "cm", 0.01, " cm "},
    {Dimension::length, "m", 1, " m metre meter "},
    {Dimension::length, "km", 1e3, " km kilometre kilometer "},
    {Dimension::length, "Rearth", 6.3781e6, " rearth re r⊕ earthrad "},
    {Dimension::length, "Rjup", 7.1492e7, " rjup rjupiter rj jupiterrad "},
    {Dimension::length, "Rsun", 6.957e8, " rsun rsol r☉ r⊙ solrad "},
    {Dimension::length, "au", astronomical_unit, " au "},
    {Dimension::length, "ly", 299792458 * julian_year, " ly lyr lightyear "},
    {Dimension::length, "pc", parsec, " pc parsec "},
    {Dimension::length, "kpc", 1e3 * parsec, " kpc "},
    {Dimension::length, "Mpc", 1e6 * parsec, " mpc "},
    {Dimension::time, "s", 1, " s sec second "},
    {Dimension::time, "min", 60, " min minute "},
    {Dimension::time, "h", 3600, " h hr hour "},
    {Dimension::time, "day", 86400, " day d "},
    {Dimension::time, "yr", julian_year, " yr year "},
    {Dimension::time, "kyr", 1e3 * julian_year, " kyr "},
    {Dimension::time, "Myr", 1e6 * julian_year, " myr "},
    {Dimension::time, "Gyr", 1e9 * julian_year, " gyr "},
    {Dimension::mass, "g", 1e-3, " g gram "},
    {Dimension::mass, "kg", 1, " kg kilogram "},
    {Dimension::mass, "Mearth", 3.986004418e14 / newtons_constant,
     " mearth me m⊕ earth earthmass earthmasses "},
    {Dimension::mass, "Mjup", 1.2668653e17 / newtons_constant,
     " mjup mjupiter mj jup jupiter jupitermass jupitermasses "},
    {Dimension::mass, "Msun", 1.32712440041e20 / newtons_constant,
     " msun msol msolar m☉ m⊙ sun solar solmass solarmass solarmasses "},
});

/// In lower case, and without the marks that people put between the parts of a name.
std::string plain_unit_name(std::string_view name) {
    std::string plain;
    for (const char c : name)
        if (std::string_view(" _.^{}$*\\").find(c) == std::string_view::npos)
            plain += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    return plain;
}

std::optional<Unit> simple_unit(Dimension dimension, std::string_view plain) {
    const bool is_plural = plain.size() > 3 && plain.ends_with('s');
    for (const auto name : {plain, plain.substr(0, plain.size() - (is_plural ? 1 : 0))})
        for (const auto& unit : known_units)
            if (unit.dimension == dimension &&
                unit.spellings.find(message(" {} ", name)) != std::string_view::npos)
                return Unit{std::string(unit.name), unit.size};
    return std::nullopt;
}

Unit quotient(const Unit& above, const Unit& below) {
    const bool is_compound = below.name.find_first_of("/ ") != std::string::npos;
    return {message(is_compound ? "{}/({})" : "{}/{}", above.name, below.name),
            above.size / below.size};
}

std::optional<Unit> velocity_unit(std::string plain) {
    for (const std::string_view mark : {"/", "per", "-1", "⁻¹"})
        if (const auto at = plain.find(mark); at != std::string::npos) plain.erase(at, mark.size());
    for (std::size_t split = 1; split < plain.size(); ++split) {
        const auto length = simple_unit(Dimension::length, plain.substr(0, split));
        const auto time = simple_unit(Dimension::time, plain.substr(split));
        if (length && time) return quotient(*length, *time);
    }
    return std::nullopt;
}

/// At hyphens and commas, but not within a number such as 1e-3.
std::vector<std::string> parts_of_system(std::string_view name) {
    std::vector<std::string> parts(1);
    for (std::size_t i = 0; i < name.size(); ++i) {
        const bool is_exponent = i > 1 && (name[i - 1] == 'e' || name[i - 1] == 'E') &&
                                 name[i - 2] >= '0' && name[i - 2] <= '9';
        if (name[i] == ',' || (name[i] == '-' && !is_exponent))
            parts.emplace_back();
        else
            parts.back() += name[i];
    }
    return parts;
}

[[noreturn]] void refuse_system(std::string_view name, const std::string& reason) {
    std::array<std::vector<std::string_view>, 3> names;
    for (const auto& unit : known_units)
        names[static_cast<std::size_t>(unit.dimension)].push_back(unit.name);
    throw InvalidArgument(
        "'{}' is no system of units: {}. Give nbody, si, cgs, or a length, a time "
        "and a mass, as in au-day-msun or pc-km/s-msun. Lengths: {}. Times: {}. "
        "Masses: {}",
        name, reason, join(names[0]), join(names[1]), join(names[2]));
}

constexpr std::array dimension_names{"length", "time", "mass", "velocity"};

/// By dimension. Those that are not named have no name.
std::array<Unit, 4> units_listed(std::string_view name) {
    std::array<Unit, 4> units;
    for (const auto& part : parts_of_system(name)) {
        // Else "ms" would be metres per second.
        const bool is_velocity =
            part.find('/') != std::string::npos || plain_unit_name(part) == "kms";
        std::size_t dimension = is_velocity ? 3 : 0;
        auto unit = find_unit(static_cast<Dimension>(dimension), part);
        while (!unit && dimension < 2) unit = find_unit(static_cast<Dimension>(++dimension), part);
        if (!unit) refuse_system(name, message("there is no unit '{}'", part));
        if (!units[dimension].name.empty())
            refuse_system(name, message("it has two units of {}", dimension_names[dimension]));
        units[dimension] = *unit;
    }
    return units;
}

} // namespace

std::string Unit::label(std::string_view quantity) const {
    return name.empty() ? std::string(quantity) : message("{} [{}]", quantity, name);
}

std::string Units::name() const {
    if (!is_physical()) return "nbody";
    if (time.name.find('/') != std::string::npos)
        return message("{}-{}-{}", length.name, velocity.name, mass.name);
    const auto three = message("{}-{}-{}", length.name, time.name, mass.name);
    return velocity.name == quotient(length, time).name ? three : three + '-' + velocity.name;
}

double Units::velocity_scale() const { return velocity.size / (length.size / time.size); }

std::optional<Unit> find_unit(Dimension dimension, std::string_view name) {
    name.remove_prefix(std::min(name.find_first_not_of(' '), name.size()));
    double factor = 1;
    const std::string text(name);
    const auto digits =
        std::from_chars(text.data(), text.data() + text.size(), factor).ptr - text.data();
    if (!std::isnormal(factor) || factor < 0) return std::nullopt;
    const auto plain = plain_unit_name(name.substr(digits));
    auto unit =
        dimension == Dimension::velocity ? velocity_unit(plain) : simple_unit(dimension, plain);
    if (!unit || factor == 1) return unit;
    return Unit{message("{} {}", name.substr(0, digits), unit->name), factor * unit->size};
}

Units units_named(std::string_view name) {
    const auto plain = plain_unit_name(name);
    for (const auto* henon : {"nbody", "n-body", "henon", "hénon"})
        if (plain == henon) return {};
    auto [length, time, mass, velocity] = units_listed(plain == "si" || plain == "mks" ? "m-s-kg"
                                                       : plain == "cgs"                ? "cm-s-g"
                                                                                       : name);
    if (length.name.empty()) refuse_system(name, "it has no length");
    if (mass.name.empty()) refuse_system(name, "it has no mass");
    if (time.name.empty() && velocity.name.empty()) refuse_system(name, "it has no time");
    if (time.name.empty()) {
        const auto rest = velocity.name.starts_with(length.name + '/')
                              ? velocity.name.substr(length.name.size() + 1)
                              : "";
        time = find_unit(Dimension::time, rest).value_or(quotient(length, velocity));
        // So that the velocities of files are scaled by exactly 1.
        velocity.size = length.size / time.size;
    }
    if (velocity.name.empty()) velocity = quotient(length, time);
    const double G =
        newtons_constant * mass.size / length.size * std::pow(time.size / length.size, 2);
    if (!std::isnormal(G)) refuse_system(name, "G would be beyond the range of f64");
    return {G, length, time, mass, velocity};
}

} // namespace quern::nbody
