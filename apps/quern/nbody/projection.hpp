// The plane on which bodies are drawn.
#pragma once

#include <quern/nbody/bodies.hpp>

namespace quern::command {

struct Projection {
    /// The plane that the directions lie closest to. That of x and y, or of two other axes, is
    /// preferred. Their lengths play no part.
    static Projection fitted_to(std::span<const nbody::Vector> directions);

    std::array<double, 2> of(const nbody::Vector& vector) const;
    /// Of the axis across (0) or upwards (1): "x", or "x′" where it is tilted.
    std::string axis_name(std::size_t which) const;
    /// Such as "tilted by 23° from the xy plane"; empty for a plane of two axes.
    std::string tilt() const;

    std::array<nbody::Vector, 2> axes{{{1, 0, 0}, {0, 1, 0}}};
};

} // namespace quern::command
