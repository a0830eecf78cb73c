// The directions in which populations move, and their weights.
#pragma once

#include <quern/shape.hpp>

#include <array>
#include <string_view>

namespace quern::lbm {

/// Both have x first. In two dimensions z is 0.
using Vector = std::array<double, 3>;
using Cell = std::array<Index, 3>;

/// The sides of a block are numbered -x, +x, -y, +y, -z, +z.
inline constexpr std::size_t side_count = 6;

enum class Lattice : std::uint8_t { d2q9, d3q19, d3q27 };
inline constexpr std::array<std::string_view, 3> lattice_names{"D2Q9", "D3Q19", "D3Q27"};

/// Direction 0 is rest. Then come pairs of opposites: along axes, to edges, to corners. This order
/// is that of checkpoints.
class VelocitySet {
public:
    static constexpr std::size_t most = 27;

    constexpr explicit VelocitySet(Lattice lattice)
        : dimensions_(lattice == Lattice::d2q9 ? 2 : 3) {
        constexpr std::array<Cell, 13> firsts{{{1, 0, 0},
                                               {0, 1, 0},
                                               {0, 0, 1},
                                               {1, 1, 0},
                                               {1, -1, 0},
                                               {1, 0, 1},
                                               {1, 0, -1},
                                               {0, 1, 1},
                                               {0, 1, -1},
                                               {1, 1, 1},
                                               {1, 1, -1},
                                               {1, -1, 1},
                                               {1, -1, -1}}};
        constexpr std::array<std::array<double, 4>, 3> by_length{
            {{4. / 9, 1. / 9, 1. / 36, 0},
             {1. / 3, 1. / 18, 1. / 36, 0},
             {8. / 27, 2. / 27, 1. / 54, 1. / 216}}};
        const auto& weights = by_length[static_cast<std::size_t>(lattice)];
        weights_[0] = weights[0];
        for (const auto& [x, y, z] : firsts) {
            const double weight = weights[static_cast<std::size_t>(x * x + y * y + z * z)];
            if (weight == 0 || (dimensions_ == 2 && z != 0)) continue;
            for (const Index sign : {1, -1}) {
                steps_[size_] = {sign * x, sign * y, sign * z};
                weights_[size_++] = weight;
            }
        }
    }

    constexpr std::size_t dimensions() const { return dimensions_; }
    constexpr std::size_t size() const { return size_; }
    constexpr const Cell& operator[](std::size_t direction) const { return steps_[direction]; }
    constexpr double weight(std::size_t direction) const { return weights_[direction]; }

    static constexpr std::size_t opposite(std::size_t direction) {
        if (direction == 0) return 0;
        return direction % 2 == 1 ? direction + 1 : direction - 1;
    }

    /// With the sign changed on each axis whose bit is set.
    constexpr std::size_t mirrored(std::size_t direction, unsigned axes) const {
        auto step = steps_[direction];
        for (std::size_t axis = 0; axis < 3; ++axis)
            if ((axes >> axis & 1U) != 0) step[axis] = -step[axis];
        std::size_t found = 0;
        while (steps_[found] != step) ++found;
        return found;
    }

    /// Whether it leads out through that side.
    constexpr bool leaves(std::size_t direction, std::size_t side) const {
        return steps_[direction][side / 2] == (side % 2 == 0 ? -1 : 1);
    }

    /// Less the weight, for a density of 1 + `excess` (He and Luo 1997, J. Stat. Phys. 88, 927).
    constexpr double equilibrium(std::size_t direction, double excess, const Vector& u) const {
        double along = 0;
        double square = 0;
        for (std::size_t axis = 0; axis < 3; ++axis) {
            along += static_cast<double>(steps_[direction][axis]) * u[axis];
            square += u[axis] * u[axis];
        }
        return weights_[direction] * (excess + 3 * along + 4.5 * along * along - 1.5 * square);
    }

private:
    std::size_t dimensions_;
    std::size_t size_ = 1;
    std::array<Cell, most> steps_{};
    std::array<double, most> weights_{};
};

/// The cells from `begin` up to `end`.
struct Region {
    Cell begin{};
    Cell end{};

    constexpr Index extent(std::size_t axis) const { return end[axis] - begin[axis]; }
    constexpr Index size() const { return extent(0) * extent(1) * extent(2); }
};

} // namespace quern::lbm
