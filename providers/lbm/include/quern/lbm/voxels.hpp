// Which cells the bodies fill.
#pragma once

#include <quern/control.hpp>
#include <quern/lbm/geometry.hpp>

#include <span>

namespace quern::lbm {

/// A place where a body is not what its author meant, or where the cells cannot show it.
struct Flaw {
    enum class Kind : std::uint8_t { hole, thin_part };

    Kind kind = Kind::hole;
    Vector position{};
    /// How far across it is.
    double size = 0;
};

struct BodyReport {
    /// Cells whose centres lie within its surface, also for a duct.
    Index cells = 0;
    /// What its surface encloses, where that is finite and known; an area in two dimensions.
    std::optional<double> volume{};
    /// Its corners after placing.
    Vector low{};
    Vector high{};
    /// The largest few of each kind, and how many there are.
    std::vector<Flaw> flaws{};
    Index holes = 0;
    Index thin_parts = 0;
    /// For the user: holes, thin parts, a body that misses the domain or fills it.
    std::vector<std::string> warnings{};
};

class Voxels {
public:
    /// A body that crosses a side of a periodic axis (a bit each) comes back in at the other,
    /// unless it is as long as the domain there.
    Voxels(const Domain& domain, std::span<const Body> bodies, unsigned periodic = 0,
           const Control& control = {});

    /// Row-major in z, y, x: 0 for fluid, else 1 + the index of the body whose wall is there.
    std::span<const std::uint8_t> owners() const;
    /// How far, from 0 to 1, the wall of `body` is on the way from a fluid cell's centre to that of
    /// its neighbour at `step`, which the body owns.
    double fraction(const Cell& cell, const Cell& step, std::size_t body) const;
    /// Of its shadow on a plane across `direction`, within the domain; a length in two dimensions.
    double frontal_area(std::size_t body, const Vector& direction) const;
    /// Looks for holes and thin parts, which takes about as long as filling the cells.
    BodyReport report(std::size_t body, const Control& control = {}) const;

private:
    struct State;
    std::shared_ptr<const State> state_;
};

} // namespace quern::lbm
