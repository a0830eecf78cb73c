// What the operation `lbm.block` computes, in lattice units: a cell and a step are 1, and so is the
// density at rest. Providers need only this header.
//
// A population is kept less its weight, so that fluid at rest is all 0. A step collides each fluid
// cell, which gives the populations g*. Then population j of the fluid cell x becomes g*_j of its
// source x - c_j, unless a link says otherwise. A source beyond a periodic side is wrapped. One
// beyond another side is a halo cell, whose g* were received.
#pragma once

#include <quern/lbm/velocity_set.hpp>
#include <quern/request.hpp>

#include <algorithm>

namespace quern::lbm {

enum class Collision : std::uint8_t { bgk, trt, regularised };
inline constexpr std::array<std::string_view, 3> collision_names{"bgk", "trt", "regularised"};

/// `half` keeps each population, times `half_scale`, as an f16. It computes in f32.
enum class Storage : std::uint8_t { full, half };
inline constexpr std::array<std::string_view, 2> storage_names{"full", "f16"};
inline constexpr double half_scale = 32768;

/// A fluid cell whose squared speed is not below this as it collides is a fault: the flow has
/// reached the lattice's speed of sound, or is no longer a number.
inline constexpr double fault_speed_squared = 1. / 3;

/// The attributes of `lbm.block`.
struct Scheme {
    Lattice lattice = Lattice::d3q19;
    Collision collision = Collision::trt;
    Storage storage = Storage::full;
    /// The relaxation time is 3 viscosity + 1/2.
    double viscosity = 1. / 6;
    /// For `trt`: the product of the two relaxation times, each less 1/2.
    double magic = 3. / 16;
    /// Smagorinsky's constant. 0 is no eddy viscosity.
    double smagorinsky = 0;
    /// On each fluid cell (Guo, Zheng and Shi 2002, Phys. Rev. E 65, 046308).
    Vector force{};
    /// A bit for each axis. In two dimensions z has no halo and no bit.
    unsigned periodic = 0;
    /// How many groups of links there are.
    Index groups = 1;

    bool is_periodic(std::size_t axis) const { return (periodic >> axis & 1U) != 0; }
    bool has_force() const { return force != Vector{}; }

    static Scheme of(const Request& request) {
        const auto number = [&](const char* name) { return request.attribute<double>(name); };
        return {named<Lattice>(request, "lattice", lattice_names),
                named<Collision>(request, "collision", collision_names),
                named<Storage>(request, "storage", storage_names),
                number("viscosity"),
                number("magic"),
                number("smagorinsky"),
                {number("force_x"), number("force_y"), number("force_z")},
                static_cast<unsigned>(request.attribute<Index>("periodic")),
                request.attribute<Index>("groups")};
    }

private:
    template <class Choice>
    static Choice named(const Request& request, const char* attribute,
                        std::span<const std::string_view> names) {
        const auto name = request.attribute<std::string>(attribute);
        const auto found = std::ranges::find(names, name);
        if (found == names.end()) throw InvalidArgument("there is no {} '{}'", attribute, name);
        return static_cast<Choice>(found - names.begin());
    }
};

/// How a link makes population j of its cell x. With i the opposite of j, w their weight, and
/// d the link's drive times its group's scale in this step:
enum class Rule : std::uint8_t {
    /// A wall at `fraction` q of the way to the source, whose velocity times c_j is d (Bouzidi,
    /// Firdaouss and Lallemand 2001, Phys. Fluids 13, 3452).
    ///   q < 1/2:  2q g*_i(x) + (1 - 2q) g*_i(x + c_j) + 6 w d,  where x + c_j must not be solid
    ///   else:     (g*_i(x) + (2q - 1) g*_j(x) + 6 w d) / 2q
    wall,
    /// Free slip: g*_m(y). Here m is j mirrored on `axes`, and y is the source with x's own
    /// coordinates on `axes`. It must not be solid.
    mirror,
    /// An opening at the density 1 + d: g*_j(y) + k w (d - sum of g*(x)), with the same y. The
    /// `fraction` k is 2 for a fixed pressure, and less for one that lets sound leave.
    opening,
};

/// One for each population of a fluid cell whose source is solid, or beyond a side that is neither
/// periodic nor received.
struct Link {
    /// Row-major in z, y, x, without halos.
    Index cell = 0;
    std::uint8_t direction = 0;
    Rule rule = Rule::wall;
    /// A bit for each axis on which the source lies outside.
    std::uint8_t axes = 0;
    /// Links of a group share a scale, and their loads are summed.
    std::uint16_t group = 0;
    double fraction = 0.5;
    double drive = 0;

    std::int32_t code() const {
        return direction | static_cast<int>(rule) << 5 | axes << 7 | group << 10;
    }
    static Link from(Index cell, std::int32_t code, double fraction, double drive) {
        return {cell,
                static_cast<std::uint8_t>(code & 31),
                static_cast<Rule>(code >> 5 & 3),
                static_cast<std::uint8_t>(code >> 7 & 7),
                static_cast<std::uint16_t>(code >> 10),
                fraction,
                drive};
    }
};

} // namespace quern::lbm
