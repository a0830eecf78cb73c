// A flow as an engineer describes it, in SI units. A case file holds one.
#pragma once

#include <quern/lbm/geometry.hpp>
#include <quern/lbm/scheme.hpp>

#include <functional>

namespace quern::lbm {

using VectorField = std::function<Vector(const Vector& position)>;
using ScalarField = std::function<double(const Vector& position)>;

inline constexpr std::array<std::string_view, side_count> side_names{"left", "right", "bottom",
                                                                     "top",  "back",  "front"};

/// Over the open part of an inlet. `parabolic` is a parabola on each axis that ends in walls, and
/// `developed` is the laminar flow of a long duct with that section.
enum class Profile : std::uint8_t { uniform, parabolic, developed };
inline constexpr std::array<std::string_view, 3> profile_names{"uniform", "parabolic", "developed"};

/// What lies on a side of the domain, half a cell beyond the last centres.
struct Side {
    enum class Kind : std::uint8_t { periodic, wall, slip, inlet, outlet };

    Kind kind = Kind::periodic;
    /// Of a wall, along itself; of an inlet, the mean over its open part.
    Vector velocity{};
    Profile profile = Profile::uniform;
    /// Takes the place of those two.
    VectorField velocity_at{};
    /// Of an outlet, in Pa. Fluid may enter there too.
    double pressure = 0;
    /// Whether an outlet lets sound leave. Its pressure then holds only roughly.
    bool absorbs = false;
    /// Multiplies the velocity, or the pressure, at a time.
    std::function<double(double time)> modulation{};
};
inline constexpr std::array<std::string_view, 5> side_kind_names{"periodic", "wall", "slip",
                                                                 "inlet", "outlet"};

struct Fluid {
    double density = 1;
    /// Kinematic, in m²/s.
    double viscosity = 0;
};

/// What the Reynolds, Mach and Strouhal numbers and the coefficients are made with.
struct Reference {
    double speed = 0;
    double length = 0;
    /// Unit vectors.
    Vector drag_direction{1, 0, 0};
    Vector lift_direction{0, 1, 0};
};

/// What is left out is chosen for the flow.
struct Method {
    std::optional<Lattice> lattice{};
    std::optional<Collision> collision{};
    std::optional<double> magic{};
    std::optional<double> smagorinsky{};
    Storage storage = Storage::full;
    /// Of the reference speed. It sets the time step.
    std::optional<double> mach{};
    /// The seconds over which inlets, outlets and moving walls are started.
    std::optional<double> ramp{};
};

struct Start {
    /// Left out, the fluid is at rest.
    VectorField velocity{};
    ScalarField pressure{};
};

struct Probe {
    std::string name = "probe";
    Vector position{};
};

struct Watch {
    /// The flow is steady once its velocities are within this share of the reference speed of where
    /// they are heading, and its forces within this share of themselves.
    double steady_tolerance = 1e-4;
    /// It is periodic once its cycles agree within this share of their swing.
    double periodic_tolerance = 2e-3;
    /// The seconds between samples of the loads and probes. Left out, 10 to 50 are taken while the
    /// flow passes the reference length.
    std::optional<double> sample_every{};
    /// The time from which fields are averaged. Left out, they are not.
    std::optional<double> average_from{};
    std::vector<Probe> probes{};
};

struct Flow {
    std::string name = "flow";
    Domain domain{};
    Fluid fluid{};
    Reference reference{};
    std::array<Side, side_count> sides{};
    std::vector<Body> bodies{};
    /// A body force per mass, in m/s².
    Vector acceleration{};
    Start start{};
    Method method{};
    Watch watch{};

    double reynolds() const { return reference.speed * reference.length / fluid.viscosity; }
    /// A bit for each axis.
    unsigned periodic_axes() const {
        unsigned axes = 0;
        for (std::size_t axis = 0; axis < domain.dimensions; ++axis)
            if (sides[2 * axis].kind == Side::Kind::periodic) axes |= 1U << axis;
        return axes;
    }
};

} // namespace quern::lbm
