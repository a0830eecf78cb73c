#include "bodies/headings.hpp"
#include "text.hpp"

#include <numbers>

namespace quern::formats {
namespace {

using nbody::Dimension;

bool is_angle(Quantity quantity) {
    return quantity >= Quantity::inclination && quantity != Quantity::other;
}

std::optional<Dimension> dimension_of(Quantity quantity) {
    if (quantity == Quantity::mass) return Dimension::mass;
    if (quantity == Quantity::period) return Dimension::time;
    if (quantity >= Quantity::vx && quantity <= Quantity::vz) return Dimension::velocity;
    if (quantity <= Quantity::pericentre_distance) return Dimension::length;
    return std::nullopt;
}

std::optional<nbody::Unit> unit_of(const Heading& heading) {
    const auto dimension = dimension_of(heading.quantity);
    return dimension ? nbody::find_unit(*dimension, heading.unit) : std::nullopt;
}

/// One for each Dimension.
using UnitSet = std::array<nbody::Unit, 4>;

/// The first of each dimension that the header names. A radius often has a smaller one of its own.
UnitSet units_in_header(const Headings& headings) {
    UnitSet units;
    for (const auto& heading : headings.all) {
        const auto dimension = dimension_of(heading.quantity);
        const auto unit = unit_of(heading);
        if (!dimension || !unit || heading.quantity == Quantity::radius) continue;
        if (auto& first = units[static_cast<std::size_t>(*dimension)]; first.name.empty())
            first = *unit;
    }
    return units;
}

/// Elements need no time, and with a period no length: there are usual ones for planets.
std::optional<nbody::Units> system_in_header(const UnitSet& named, const Headings& headings) {
    auto [length, time, mass, velocity] = named;
    if (headings.has_elements) {
        if (!headings.find(Quantity::period)) time.name = "yr";
        if (!headings.find(Quantity::semi_major_axis) &&
            !headings.find(Quantity::pericentre_distance))
            length.name = "au";
    }
    const auto& pace = headings.has_elements ? time : velocity;
    if (length.name.empty() || pace.name.empty() || mass.name.empty()) return std::nullopt;
    return nbody::units_named(message("{}-{}-{}", length.name, pace.name, mass.name));
}

nbody::Units chosen_units(const UnitSet& named, const Headings& headings, const Table& table,
                          const std::optional<nbody::Units>& wanted, const ReadOptions& options) {
    const auto& [length, time, mass, velocity] = named;
    const auto& warn = options.warning ? options.warning : options.note;
    if (wanted) {
        if (warn && !wanted->is_physical() && !length.name.empty() && !velocity.name.empty() &&
            !velocity.name.starts_with(length.name + '/'))
            warn(
                message("{} has lengths in {} and velocities in {}. With G given they are taken as "
                        "they stand: name the units instead, to have them converted",
                        table.source(), length.name, velocity.name));
        return *wanted;
    }
    if (const auto system = system_in_header(named, headings)) {
        if (options.note)
            options.note(
                message("{}: took the units {} from the header, so G = {} and times are in {}",
                        table.source(), system->name(), system->G, system->time.name));
        return *system;
    }
    if (warn && std::ranges::any_of(named, [](const auto& unit) { return !unit.name.empty(); }))
        warn(message("{} names the units of only some columns, so G is taken as 1. Give the units, "
                     "or G",
                     table.source()));
    return {};
}

/// A unit that is given for one angle holds for those that have none.
double usual_angle_unit(const Headings& headings) {
    bool has_radians = false;
    bool has_degrees = false;
    for (const auto& heading : headings.all)
        if (const auto unit = angle_unit(heading.unit); unit && is_angle(heading.quantity))
            (*unit == 1 ? has_radians : has_degrees) = true;
    return has_radians && !has_degrees ? 1 : std::numbers::pi / 180;
}

} // namespace

nbody::Units apply_units(Headings& headings, const Table& table,
                         const std::optional<nbody::Units>& wanted, const ReadOptions& options) {
    const auto named = units_in_header(headings);
    auto units = chosen_units(named, headings, table, wanted, options);
    // With no system, the columns of one dimension are still made to agree.
    const auto targets = units.is_physical()
                             ? UnitSet{units.length,
                                       units.time,
                                       units.mass,
                                       {units.velocity.name, units.length.size / units.time.size}}
                             : named;
    for (std::size_t column = 0; column < headings.all.size(); ++column) {
        auto& heading = headings.all[column];
        const auto refuse = [&](std::string_view examples) {
            throw FileError("{}: in the heading {}, {} is no unit that quern knows for it. Use one "
                            "such as {}",
                            table.source(), excerpt(table.header()[column]), excerpt(heading.unit),
                            examples);
        };
        if (is_angle(heading.quantity)) {
            if (!heading.unit.empty() && !angle_unit(heading.unit)) refuse("deg or rad");
            heading.scale = angle_unit(heading.unit).value_or(usual_angle_unit(headings));
        } else if (const auto dimension = dimension_of(heading.quantity)) {
            constexpr std::array examples{"km, au or pc", "s, day or yr", "kg, Mearth or Msun",
                                          "km/s or au/day"};
            const auto index = static_cast<std::size_t>(*dimension);
            const auto unit = unit_of(heading);
            if (!unit && !heading.unit.empty() && units.is_physical()) refuse(examples[index]);
            if (unit && unit->name != targets[index].name && !targets[index].name.empty())
                heading.scale = unit->size / targets[index].size;
            else if (*dimension == Dimension::velocity)
                heading.scale = units.velocity_scale();
        }
    }
    return units;
}

} // namespace quern::formats
