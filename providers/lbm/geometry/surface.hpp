// A mesh made watertight. Its corners are welded, lids close its holes and cracks, and its faces
// are turned to agree. A line then leaves each shell as often as it enters, so that no leak can
// draw a streak through the fluid.
#pragma once

#include "lbm/geometry/shape.hpp"

#include <numeric>

namespace quern::lbm::geometry {

using Id = std::uint32_t;
using Face = std::array<Id, 3>;
using Triangle = std::array<Vector, 3>;

inline Vector area_vector(const Triangle& corners) {
    return scaled(cross(minus(corners[1], corners[0]), minus(corners[2], corners[0])), 0.5);
}

struct Surface {
    std::vector<Vector> points;
    /// The author's, then those of the lids.
    std::vector<Face> faces;
    std::size_t first_lid = 0;
    std::vector<Flaw> holes;

    Triangle triangle(std::size_t face) const {
        return {points[faces[face][0]], points[faces[face][1]], points[faces[face][2]]};
    }
};

/// Faces that hang together by their edges.
struct Shell {
    Bounds bounds{};
    /// Negative if it faces inwards.
    double volume = 0;
    double area = 0;
    /// The sum of the areas that its holes show from where each looks largest.
    double open_area = 0;
    /// Whether its faces agree on which side is out. If not, each crossing of it changes sides.
    bool is_oriented = true;
    /// What it adds within: 1 for a solid, -1 for a cavity, and 0 for a sheet.
    int weight = 1;
};

struct Shells {
    std::vector<Shell> all;
    std::vector<Id> of_face;
};

/// A face's use of an edge.
struct HalfEdge {
    Id low = 0;
    Id high = 0;
    Id face = 0;
    bool ascends = false;
};

class Edges {
public:
    explicit Edges(const Surface& surface);

    /// Calls `visit` with all the uses of each edge.
    template <class Visit> void for_each(const Visit& visit) const {
        for (auto first = uses_.begin(); first != uses_.end();) {
            const auto end = std::find_if(first, uses_.end(), [&](const HalfEdge& use) {
                return use.low != first->low || use.high != first->high;
            });
            visit(std::span<const HalfEdge>(first, end));
            first = end;
        }
    }

private:
    std::vector<HalfEdge> uses_;
};

/// Disjoint sets, each known by its least member.
class Groups {
public:
    explicit Groups(std::size_t count) : parents_(count) {
        std::iota(parents_.begin(), parents_.end(), Id{0});
    }
    Id root(Id member) {
        while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
        return member;
    }
    void join(Id a, Id b) {
        a = root(a);
        b = root(b);
        parents_[std::max(a, b)] = std::min(a, b);
    }

private:
    std::vector<Id> parents_;
};

std::size_t hash_of(const Vector& point);

/// With equal corners made one.
Surface surface_of(const Mesh& mesh, const Placement& placement);
/// Drops faces that repeat a corner or an earlier face.
void drop_needless_faces(Surface& surface);
/// Afterwards every edge has an even number of faces. Returns the edges.
Edges close_surface(Surface& surface, const Control& control);
/// Turns the faces of each patch the way that most of its area has. That outdates the edges'
/// directions.
Shells orient_shells(Surface& surface, const Edges& edges);

} // namespace quern::lbm::geometry
