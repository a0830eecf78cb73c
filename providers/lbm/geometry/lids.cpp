// Closes a surface by drawing the corners of its open edges together, the nearest first. Across
// the finest cracks the corners are moved. Beyond that they stay, and the triangles that the edges
// would sweep are added: a crack is zipped up, and a flat hole gets a flat lid. Edges count modulo
// 2, so that it plays no part which way a face is turned.
#include "lbm/geometry/loops.hpp"

#include <bit>
#include <utility>

namespace quern::lbm::geometry {
namespace {

/// The farthest that a corner is moved: in cells, and as a share of the mesh's size.
constexpr double weld_cells = 0.02;
constexpr double weld_share = 1e-3;

Rim rim_of(const Edges& edges) {
    Rim rim;
    edges.for_each([&](std::span<const HalfEdge> uses) {
        if (uses.size() % 2 == 1) rim.push_back({uses[0].low, uses[0].high});
    });
    return rim;
}

/// Moves the edges' ends, and drops the edges that vanish or meet in pairs.
void contract(Rim& rim, const std::vector<Id>& targets) {
    for (auto& [a, b] : rim)
        std::tie(a, b) = std::pair<Id, Id>(std::minmax(targets[a], targets[b]));
    std::erase_if(rim, [](const auto& edge) { return edge[0] == edge[1]; });
    std::ranges::sort(rim, {}, [](const auto& e) { return std::uint64_t{e[0]} << 32U | e[1]; });
    std::size_t kept = 0;
    for (const auto edge : rim) {
        if (kept > 0 && rim[kept - 1] == edge)
            --kept;
        else
            rim[kept++] = edge;
    }
    rim.resize(kept);
}

/// The corners that stay where they are, in a hashed grid.
class Leaders {
public:
    Leaders(const std::vector<Vector>& points, std::size_t most, double radius)
        : points_(points), radius_(radius), heads_(std::bit_ceil(2 * most)) {}

    void add(Id corner) {
        auto& head = heads_[slot_of(box_of(points_[corner], 0))];
        links_.push_back({corner, head});
        head = static_cast<Id>(links_.size());
    }

    /// The nearest within the radius that `admits` takes, or else the corner itself.
    template <class Test> Id nearest(Id corner, const Test& admits) const {
        Id best = corner;
        double least = radius_;
        const auto low = box_of(points_[corner], -radius_);
        const auto high = box_of(points_[corner], radius_);
        for (unsigned octant = 0; octant < 8; ++octant) {
            auto box = low;
            bool is_new = true;
            for (std::size_t axis = 0; axis < 3; ++axis) {
                if ((octant >> axis & 1U) == 0) continue;
                box[axis] = high[axis];
                is_new = is_new && high[axis] != low[axis];
            }
            Id link = is_new ? heads_[slot_of(box)] : 0;
            for (; link != 0; link = links_[link - 1][1]) {
                const Id other = links_[link - 1][0];
                const double distance = norm(minus(points_[other], points_[corner]));
                if (distance >= least || !admits(corner, other, distance)) continue;
                best = other;
                least = distance;
            }
        }
        return best;
    }

private:
    Vector box_of(Vector point, double offset) const {
        for (auto& value : point) value = std::floor((value + offset) / (6 * radius_));
        return point;
    }
    std::size_t slot_of(const Vector& box) const { return hash_of(box) & (heads_.size() - 1); }

    const std::vector<Vector>& points_;
    double radius_;
    std::vector<Id> heads_;
    std::vector<std::array<Id, 2>> links_;
};

/// For each point, where it goes. `join` hears of each that moves.
template <class Test, class Join>
std::vector<Id> gather(const std::vector<Vector>& points, const Rim& rim, double radius,
                       const Test& admits, const Join& join) {
    std::vector<bool> is_open(points.size());
    for (const auto& [a, b] : rim) is_open[a] = is_open[b] = true;
    Leaders leaders(points, rim.size(), radius);
    std::vector<Id> targets(points.size());
    for (Id corner = 0; corner < points.size(); ++corner) {
        targets[corner] = is_open[corner] ? leaders.nearest(corner, admits) : corner;
        if (targets[corner] != corner)
            join(corner, targets[corner]);
        else if (is_open[corner])
            leaders.add(corner);
    }
    return targets;
}

void weld(Surface& surface, Rim rim, double radius, const Control& control) {
    for (const double share : {1.0 / 4, 1.0}) {
        control.report(share);
        if (rim.empty()) break;
        const auto targets = gather(
            surface.points, rim, share * radius, [](auto...) { return true; }, [](auto...) {});
        contract(rim, targets);
        for (auto& face : surface.faces)
            for (auto& corner : face) corner = targets[corner];
    }
    drop_needless_faces(surface);
}

void add_lids(Surface& surface, double radius, const Control& control) {
    const Edges edges(surface);
    auto rim = rim_of(edges);
    if (rim.empty()) return;
    Loops loops(surface, edges, rim, orient_shells(surface, edges));
    // Neighbours on the rim go first, so that a hole shrinks before it meets the next one.
    const auto admits = [&](Id a, Id b, double distance) {
        const std::array edge{std::min(a, b), std::max(a, b)};
        if (distance > radius / 2) return std::ranges::binary_search(rim, edge);
        return loops.may_meet(a, b, distance);
    };
    const auto join = [&](Id a, Id b) { loops.join(a, b); };
    const auto add_face = [&](Id a, Id b, Id c) {
        if (a == b || b == c || c == a) return;
        surface.faces.push_back({a, b, c});
        loops.add_lid(a, norm(area_vector(surface.triangle(surface.faces.size() - 1))));
    };
    const auto count = static_cast<double>(rim.size());
    while (!rim.empty()) {
        control.report(1 - static_cast<double>(rim.size()) / count);
        radius *= 1.4;
        const auto targets = gather(surface.points, rim, radius, admits, join);
        for (const auto& [a, b] : rim) {
            add_face(a, b, targets[b]);
            add_face(a, targets[b], targets[a]);
        }
        contract(rim, targets);
    }
    surface.holes = loops.holes();
}

} // namespace

Edges close_surface(Surface& surface, const Control& control) {
    Rim rim;
    {
        Edges edges(surface);
        rim = rim_of(edges);
        if (rim.empty()) return edges;
    }
    Bounds bounds;
    for (const auto& point : surface.points) bounds.add(point);
    const double radius = std::clamp(weld_share * bounds.longest(), 1e-12, weld_cells);
    weld(surface, std::move(rim), radius, control.part(0, 0.5));
    add_lids(surface, radius, control.part(0.5, 1));
    return Edges(surface);
}

} // namespace quern::lbm::geometry
