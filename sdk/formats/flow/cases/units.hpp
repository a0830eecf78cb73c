#pragma once

#include "entry.hpp"

#include <optional>

namespace quern::formats::cases {

/// What a value measures. Angles are in degrees, and the others in SI units.
enum class Measure : std::uint8_t {
    none,
    length,
    area,
    time,
    speed,
    acceleration,
    density,
    viscosity,
    dynamic_viscosity,
    pressure,
    angle,
    spin
};

/// Of a text such as "20 mm", or nothing if it is not a number and a word. Refuses another unit.
std::optional<double> quantity_in(const Entry& entry, Measure measure);

/// The metres in the unit that the entry names.
double length_unit(const Entry& entry);

} // namespace quern::formats::cases
