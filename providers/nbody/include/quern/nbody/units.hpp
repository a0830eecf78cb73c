// Systems of units, and the gravitational constant in each.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace quern::nbody {

enum class Dimension : std::uint8_t { length, time, mass, velocity };

struct Unit {
    /// Such as "au" or "km/s". Empty in N-body units.
    std::string name{};
    /// In metres, seconds and kilograms.
    double size = 1;

    /// For an axis or a column: "x [au]", or "x" where the unit has no name.
    std::string label(std::string_view quantity) const;
};

/// As it is made, it is N-body (Hénon) units.
struct Units {
    double G = 1;
    Unit length{};
    Unit time{};
    Unit mass{};
    /// Of the velocities in files. A simulation's own are always in length per time.
    Unit velocity{};

    bool is_physical() const { return !length.name.empty(); }
    /// Such as "au-day-Msun" or "nbody". `units_named` takes it.
    std::string name() const;
    /// What a velocity in a file is multiplied by, to be in length per time.
    double velocity_scale() const;
};

/// Takes "nbody" or "henon", "si", "cgs", or a length, a time and a mass such as "au-day-msun", in
/// any order and letter case. A velocity may stand for the time, as in "pc-km/s-msun", whose unit
/// of time is 0.978 Myr; or beside it, as in "pc-myr-msun-km/s", for the files alone. Throws
/// InvalidArgument with the names that exist.
Units units_named(std::string_view name);

/// One unit as people write it: "AU", "M_sun", "1e10 Msun", "km/s", "km s-1".
std::optional<Unit> find_unit(Dimension dimension, std::string_view name);

} // namespace quern::nbody
