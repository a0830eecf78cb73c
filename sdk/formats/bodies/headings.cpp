#include "bodies/headings.hpp"
#include "text.hpp"

#include <numbers>

namespace quern::formats {
namespace {

struct ElementSpellings {
    Quantity quantity;
    /// Each between blanks. Here the letter case tells two things apart.
    std::string_view exact;
    std::string_view in_any_case;
};

// Among them are those of REBOUND, JPL's Horizons and small-body database, and the MPC.
constexpr auto element_spellings = std::to_array<ElementSpellings>({
    {Quantity::semi_major_axis, "", " a sma semimajoraxis semimajor semiaxis "},
    {Quantity::pericentre_distance, " q ",
     " qr rp rperi pericentredistance pericenterdistance periheliondistance periapsisdistance "},
    {Quantity::period, "", " p pr per period orbitalperiod porb "},
    {Quantity::eccentricity, " e ", " ec ecc eccentricity "},
    {Quantity::inclination, "", " i in inc incl inclination "},
    {Quantity::node, " Omega Ω ",
     " om node lan raan longnode ascendingnode ascnode bigomega capomega longitudeofnode "
     "longitudeofascendingnode longitudeoftheascendingnode longascnode "},
    {Quantity::argument_of_pericentre, " omega ω ",
     " w peri argperi argp aop argpe argumentofpericentre argumentofpericenter "
     "argumentofperihelion "
     "argumentofperiapsis argofperiapsis argperiapsis argumentofperiastron smallomega "},
    {Quantity::longitude_of_pericentre, "",
     " pomega varpi ϖ longperi lonperi wbar longitudeofpericentre longitudeofpericenter "
     "longitudeofperihelion longitudeofperiapsis "},
    {Quantity::mean_anomaly, " M ", " ma m0 meananomaly meananom "},
    {Quantity::true_anomaly, "", " f nu ν ta trueanomaly trueanom "},
    {Quantity::eccentric_anomaly, " E ", " ea eccentricanomaly eccanom "},
    {Quantity::mean_longitude, "", " l lambda λ meanlongitude meanlong "},
    {Quantity::true_longitude, "", " theta θ truelongitude truelong "},
});

bool is_any_unit(std::string_view text) {
    using enum nbody::Dimension;
    // In x_min it is no minute.
    if (text == "min") return false;
    return angle_unit(text) ||
           std::ranges::any_of(std::array{length, time, mass, velocity}, [&](auto dimension) {
               return nbody::find_unit(dimension, text).has_value();
           });
}

std::vector<std::string> motion_spellings(std::size_t slot) {
    const std::string axis(cartesian_names[1 + (slot - 1) % 3]);
    if (slot <= 3)
        return {axis, "r" + axis, "pos" + axis, "position" + axis, axis + "pos", axis + "position"};
    return {"v" + axis, "vel" + axis, "velocity" + axis, axis + "vel", axis + "velocity"};
}

/// Gives the columns their quantities.
class ColumnFinder {
public:
    ColumnFinder(const Table& table, Headings& headings) : table_(table), headings_(headings) {}

    /// Returns whether there is such a column.
    template <class Test> bool claim(Quantity quantity, const Test& fits) const {
        for (std::size_t column = 0; column < headings_.all.size(); ++column) {
            auto& heading = headings_.all[column];
            if (heading.quantity != Quantity::other || !fits(heading)) continue;
            if (const auto earlier = headings_.find(quantity))
                throw FileError("{}: {} and {} seem to name the same quantity. Rename one",
                                table_.source(), excerpt(table_.header()[*earlier]),
                                excerpt(table_.header()[column]));
            heading.quantity = quantity;
        }
        return headings_.find(quantity).has_value();
    }

    bool claim_named(Quantity quantity, const std::vector<std::string>& names) const {
        return claim(quantity, [&](const Heading& heading) {
            return std::ranges::count(names, lower_case(heading.name)) > 0;
        });
    }

    /// Also one that only begins with such a name.
    bool claim_loosely(Quantity quantity, const std::vector<std::string>& names) const {
        if (claim_named(quantity, names)) return true;
        const auto column = table_.find_column(names);
        if (!column || headings_.all[*column].quantity != Quantity::other) return false;
        headings_.all[*column].quantity = quantity;
        return true;
    }

    /// Among elements, a bare M is the mean anomaly.
    bool claim_mass() const {
        if (claim_named(Quantity::mass, {"mass", "masses"})) return true;
        const auto is_mass = [](const Heading& heading) {
            return heading.name == "m" ||
                   (heading.name == "M" && nbody::find_unit(nbody::Dimension::mass, heading.unit));
        };
        if (claim(Quantity::mass, is_mass)) return true;
        return claim_loosely(Quantity::mass, {"mass", headings_.has_elements ? "masses" : "m"});
    }

    void claim_elements() const {
        const bool has_small_e = std::ranges::any_of(headings_.all, [](const Heading& heading) {
            return element_named(heading.name) == Quantity::eccentricity;
        });
        if (!has_small_e)
            claim(Quantity::eccentricity,
                  [](const Heading& heading) { return heading.name == "E"; });
        for (const auto& spellings : element_spellings)
            claim(spellings.quantity, [&](const Heading& heading) {
                return element_named(heading.name) == spellings.quantity;
            });
        for (const auto& heading : headings_.all)
            if (heading.quantity == Quantity::other && lower_case(heading.name) == "omega")
                throw FileError("{}: {} may be the node, Omega, or the argument of pericentre, "
                                "omega. Name it node or peri",
                                table_.source(), excerpt(heading.name));
    }

private:
    const Table& table_;
    Headings& headings_;
};

bool names_orbit_size(const Heading& heading) {
    const auto quantity = element_named(heading.name);
    return quantity >= Quantity::semi_major_axis && quantity <= Quantity::period;
}

[[noreturn]] void refuse_missing_columns(const Table& table, const Headings& headings,
                                         const std::vector<std::string_view>& missing) {
    std::vector<std::string> names;
    for (const auto& name : table.header())
        if (names.size() < 20) names.push_back(excerpt(name));
    const bool has_anomaly = headings.has_elements && headings.find(Quantity::mean_anomaly);
    throw FileError("{} has no column {}{}. Bodies need mass, x, y, z, vx, vy, vz, or mass and "
                    "orbital elements such as a, e, inc; its columns are {}",
                    table.source(), join(missing), has_anomaly ? " (M is the mean anomaly)" : "",
                    join(names));
}

/// Where a table with no header has each of the seven.
std::size_t usual_column(const Table& table, std::size_t slot) {
    return slot + (table.columns() == 8 ? 1 : 0);
}

/// Whether what stands above the values is a mere remark, or pandas' numbers.
bool lacks_names(const Table& table, const Headings& headings) {
    if (table.header().empty()) return true;
    if (table.has_index() && table.header()[1] == "0") return true;
    if (!table.header_is_comment() || headings.find(Quantity::eccentricity)) return false;
    for (std::size_t slot = 0; slot < 7; ++slot)
        if (const auto column = headings.find(static_cast<Quantity>(slot));
            column && *column != usual_column(table, slot))
            return false;
    return true;
}

void take_by_order(const Table& table, Headings& headings, const NoteCallback& note) {
    const auto seven = join(std::span(cartesian_names).first(7));
    const auto title = lower_case(table.title());
    if (title.find("vx") != std::string::npos || title.find("omega") != std::string::npos)
        throw FileError("{}:{}: the header above this row does not name each of its {} columns",
                        table.source(), table.line(0), table.columns());
    if (table.columns() != 7 && table.columns() != 8)
        throw FileError("{}:{}: with no header, bodies need the 7 columns {}, perhaps after an id, "
                        "but there are {}",
                        table.source(), table.line(0), seven, table.columns());
    if (note)
        note(message("{} names no columns: took them as {}{}", table.source(),
                     table.columns() == 8 ? "id, " : "", seven));
    headings.all.assign(table.columns(), Heading(""));
    for (std::size_t slot = 0; slot < 7; ++slot)
        headings.all[usual_column(table, slot)].quantity = static_cast<Quantity>(slot);
    headings.is_named = headings.has_elements = false;
}

} // namespace

Heading::Heading(std::string_view text) {
    auto end = std::min(text.find_first_of("([{/"), text.find("\uFF08"));
    if (end != std::string_view::npos) {
        auto rest = trimmed(text.substr(end + (text[end] == '\xEF' ? 3 : 1)));
        if (rest.ends_with("\uFF09")) rest.remove_suffix(3);
        if (text[end] != '/' && rest.find_last_of(")]}") + 1 == rest.size() && !rest.empty())
            rest.remove_suffix(1);
        unit = trimmed(rest);
    }
    // As in mass_kg and vx km/s.
    for (auto gap = text.find_first_of("_ "); gap < end; gap = text.find_first_of("_ ", gap + 1))
        if (gap > 0 && is_any_unit(text.substr(gap + 1))) {
            unit = text.substr(gap + 1);
            end = gap;
        }
    name = trimmed(text.substr(0, end));
    std::erase_if(name, [](char c) { return c == ' ' || c == '_' || c == '-' || c == '.'; });
}

Quantity element_named(const std::string& name) {
    const auto word = ' ' + name + ' ';
    for (const auto& [quantity, exact, in_any_case] : element_spellings)
        if (exact.find(word) != std::string_view::npos ||
            in_any_case.find(lower_case(word)) != std::string_view::npos)
            return quantity;
    return Quantity::other;
}

std::optional<double> angle_unit(std::string_view name) {
    const auto word = lower_case(name);
    if (word == "rad" || word == "radian" || word == "radians") return 1;
    if (word == "deg" || word == "degree" || word == "degrees" || word == "°")
        return std::numbers::pi / 180;
    return std::nullopt;
}

Headings::Headings(const Table& table, const NoteCallback& note)
    : all(table.header().begin(), table.header().end()) {
    const ColumnFinder finder(table, *this);
    std::vector<std::string_view> missing;
    for (std::size_t slot = 1; slot < 7; ++slot)
        if (!finder.claim_loosely(static_cast<Quantity>(slot), motion_spellings(slot)))
            missing.push_back(cartesian_names[slot]);
    has_elements = missing.size() == 6 && std::ranges::any_of(all, names_orbit_size);
    if (has_elements) missing.clear();
    if (!finder.claim_mass()) missing.insert(missing.begin(), "mass");
    finder.claim_named(Quantity::radius, {"radius", "radii"});
    if (has_elements) finder.claim_elements();
    if (missing.empty()) return;
    if (!lacks_names(table, *this)) refuse_missing_columns(table, *this, missing);
    take_by_order(table, *this, note);
}

std::optional<std::size_t> Headings::find(Quantity quantity) const {
    const auto found = std::ranges::find(all, quantity, &Heading::quantity);
    if (found == all.end()) return std::nullopt;
    return found - all.begin();
}

} // namespace quern::formats
