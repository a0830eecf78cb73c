// The loops of a surface's open edges, and which of them may be the sides of one crack.
#pragma once

#include "lbm/geometry/surface.hpp"

namespace quern::lbm::geometry {

/// The edges that have an odd number of faces.
using Rim = std::vector<std::array<Id, 2>>;

/// Loops are named by any of their corners.
class Loops {
public:
    /// The patches are the shells of the open surface.
    Loops(const Surface& surface, const Edges& edges, const Rim& rim, const Shells& patches);

    /// Whether two corners that are so far apart may be drawn together.
    bool may_meet(Id a, Id b, double distance);
    void join(Id a, Id b);
    void add_lid(Id corner, double area) { loops_[root(corner)].lid_area += area; }
    std::vector<Flaw> holes() const;

private:
    struct Loop {
        Bounds bounds;
        double lid_area = 0;
        /// Its patch, if that is nearly closed by itself.
        std::optional<Id> solid;
        /// Whether most of it runs along another loop.
        bool is_seam = false;
    };

    Id root(Id corner) { return groups_.root(numbers_[corner] - 1); }
    void find_seams(const std::vector<Vector>& points, const Rim& rim);

    /// From 1, for the corners on the rim.
    std::vector<Id> numbers_;
    std::vector<Loop> loops_;
    Groups groups_{0};
};

} // namespace quern::lbm::geometry
