// The box that a flow fills, and the bodies in it. Lengths are in metres.
#pragma once

#include <quern/lbm/velocity_set.hpp>

#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace quern::lbm {

/// A box of cubic cells. In two dimensions it is one cell deep, and cuts the bodies at z = 0.
struct Domain {
    std::size_t dimensions = 3;
    Cell cells{1, 1, 1};
    double spacing = 1;
    /// The corner with the least coordinates.
    Vector origin{};

    Region whole() const { return {{}, cells}; }
    Index index(const Cell& cell) const {
        return (cell[2] * cells[1] + cell[1]) * cells[0] + cell[0];
    }
    Vector centre(const Cell& cell) const {
        Vector point{};
        for (std::size_t axis = 0; axis < dimensions; ++axis)
            point[axis] = origin[axis] + (static_cast<double>(cell[axis]) + 0.5) * spacing;
        return point;
    }
};

inline constexpr double endless = std::numeric_limits<double>::infinity();

/// These three are centred on their origin.
struct Box {
    Vector size{1, 1, endless};
};
struct Sphere {
    double diameter = 1;
};
struct Cylinder {
    double diameter = 1;
    double length = endless;
    std::size_t axis = 2;
};

/// Triangles, which need not share their corners, face one way or close.
struct Mesh {
    std::shared_ptr<const std::vector<std::array<Vector, 3>>> triangles;
};

/// A polygon in x and y, such as an aerofoil, drawn out equally far to both sides of z = 0.
struct Outline {
    std::vector<std::array<double, 2>> points;
    double depth = endless;
};

/// A picture with its lower left corner at the origin, drawn out like an outline.
struct Mask {
    /// Row-major, the top row first: from 0 outside to 1 inside. The wall is where it passes 1/2.
    std::shared_ptr<const std::vector<float>> cover;
    Index columns = 0;
    Index rows = 0;
    double pixel = 1;
    double depth = endless;
};

using Form = std::variant<Box, Sphere, Cylinder, Mesh, Outline, Mask>;

struct Body {
    std::string name = "body";
    Form form{};
    /// A duct holds the fluid: what is in no duct is solid. Obstacles may stand in it.
    bool is_duct = false;
    /// The form is scaled, then turned about the fixed x, y and z axes in that order, by these
    /// right-handed angles in degrees, then moved. Torque and spin are about `position`.
    double scale = 1;
    Vector rotation{};
    Vector position{};
    /// For coefficients; a length in two dimensions. Left out, it is the area that the flow sees.
    std::optional<double> reference_area{};
    /// Of its surface, in m/s and rad/s. The body stays where it is.
    Vector velocity{};
    Vector spin{};
};

inline constexpr std::size_t most_bodies = 250;

} // namespace quern::lbm
