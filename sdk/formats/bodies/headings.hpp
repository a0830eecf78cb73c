// What the columns of a table of bodies hold, and in which units.
#pragma once

#include "bodies/table.hpp"

#include <quern/formats/table.hpp>

namespace quern::formats {

/// The first eight are the slots of BodyNumbers.
enum class Quantity : std::uint8_t {
    mass,
    x,
    y,
    z,
    vx,
    vy,
    vz,
    radius,
    semi_major_axis,
    pericentre_distance,
    period,
    eccentricity,
    inclination,
    node,
    argument_of_pericentre,
    longitude_of_pericentre,
    mean_anomaly,
    true_anomaly,
    eccentric_anomaly,
    mean_longitude,
    true_longitude,
    other,
};

struct Heading {
    explicit Heading(std::string_view text);

    /// In its own letter case, without its unit, blanks and underscores.
    std::string name;
    /// As it is written.
    std::string unit;
    Quantity quantity = Quantity::other;
    /// What the column's numbers are multiplied by, to be in radians and the simulation's units.
    double scale = 1;
};

/// The element that a heading of this name may stand for, or `other`.
Quantity element_named(const std::string& name);

/// In radians.
std::optional<double> angle_unit(std::string_view name);

struct Headings {
    /// Throws unless the table has all that bodies need. It leaves the scales at 1.
    Headings(const Table& table, const NoteCallback& note);

    std::optional<std::size_t> find(Quantity quantity) const;

    /// One for each column.
    std::vector<Heading> all;
    bool has_elements = false;
    /// If not, the columns were taken by their order.
    bool is_named = true;
};

/// Sets the scales, and returns the units that they lead to.
nbody::Units apply_units(Headings& headings, const Table& table,
                         const std::optional<nbody::Units>& wanted, const ReadOptions& options);

/// The bodies of a table of elements, about their centre of mass: 8 numbers for each.
void read_orbits(const Table& table, const Headings& headings, double G, std::span<double> numbers,
                 const ReadOptions& options);

} // namespace quern::formats
