// Closes a surface by drawing the corners of its open edges together, the nearest first. Across
// the finest cracks the corners are moved. Beyond that they stay, and the triangles that the edges
// would sweep are added: a crack is zipped up, and a flat hole gets a flat lid. Edges count modulo
// 2, so that it plays no part which way a face is turned.
#include "lbm/geometry/surface.hpp"

#include <bit>
#include <utility>

namespace quern::lbm::geometry {
namespace {

using Rim = std::vector<std::array<Id, 2>>;

/// The farthest that a corner is moved: in cells, and as a share of the mesh's size.
constexpr double weld_cells = 0.02;
constexpr double weld_share = 1e-3;
/// Two loops are the sides of one crack if they come within this share of the smaller one's size.
constexpr double crack_share = 0.1;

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
        auto& head = heads_[slot_of(points_[corner], {})];
        links_.push_back({corner, head});
        head = static_cast<Id>(links_.size());
    }

    /// The nearest within the radius that `admits` takes, or else the corner itself.
    template <class Test> Id nearest(Id corner, const Test& admits) const {
        Id best = corner;
        double least = radius_;
        for (unsigned octant = 0; octant < 8; ++octant) {
            const auto side = [&](unsigned bit) {
                return (octant & bit) != 0 ? radius_ : -radius_;
            };
            Id link = heads_[slot_of(points_[corner], {side(1), side(2), side(4)})];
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
    std::size_t slot_of(const Vector& point, const Vector& offset) const {
        auto box = scaled(plus(point, offset), 0.5 / radius_);
        for (auto& value : box) value = std::floor(value);
        return hash_of(box) & (heads_.size() - 1);
    }

    const std::vector<Vector>& points_;
    double radius_;
    std::vector<Id> heads_;
    std::vector<std::array<Id, 2>> links_;
};

/// For each point, where it goes.
template <class Test>
std::vector<Id> gather(const std::vector<Vector>& points, const Rim& rim, double radius,
                       const Test& admits) {
    std::vector<bool> is_open(points.size());
    for (const auto& [a, b] : rim) is_open[a] = is_open[b] = true;
    Leaders leaders(points, rim.size(), radius);
    std::vector<Id> targets(points.size());
    for (Id corner = 0; corner < points.size(); ++corner) {
        targets[corner] = is_open[corner] ? leaders.nearest(corner, admits) : corner;
        if (is_open[corner] && targets[corner] == corner) leaders.add(corner);
    }
    return targets;
}

void weld(Surface& surface, Rim rim, double radius, const Control& control) {
    for (const double share : {1.0 / 64, 1.0 / 8, 1.0}) {
        control.report(share);
        if (rim.empty()) break;
        const auto targets =
            gather(surface.points, rim, share * radius, [](auto...) { return true; });
        contract(rim, targets);
        for (auto& face : surface.faces)
            for (auto& corner : face) corner = targets[corner];
    }
    drop_needless_faces(surface);
}

/// The rim's connected parts.
class Loops {
public:
    Loops(const Surface& surface, const Rim& rim) : numbers_(surface.points.size()), groups_(0) {
        Groups corners(surface.points.size());
        for (const auto& [a, b] : rim) corners.join(a, b);
        for (const auto& edge : rim)
            for (const Id corner : edge) {
                auto& number = numbers_[corners.root(corner)];
                if (number == 0) {
                    loops_.emplace_back();
                    number = static_cast<Id>(loops_.size());
                }
                numbers_[corner] = number;
                loops_[number - 1].bounds.add(surface.points[corner]);
            }
        groups_ = Groups(loops_.size());
    }

    bool may_meet(Id a, Id b, double distance) {
        return root(a) == root(b) ||
               distance <= crack_share * std::min(loops_[root(a)].bounds.longest(),
                                                  loops_[root(b)].bounds.longest());
    }
    void join(Id a, Id b) {
        const Id first = std::min(root(a), root(b));
        const Id second = std::max(root(a), root(b));
        if (first == second) return;
        groups_.join(first, second);
        loops_[first].bounds.add(loops_[second].bounds);
        loops_[first].area += std::exchange(loops_[second].area, 0);
    }
    void add_area(Id corner, double area) { loops_[root(corner)].area += area; }

    /// A loop that encloses next to nothing is a seam with T-junctions.
    std::vector<Flaw> holes() const {
        std::vector<Flaw> holes;
        for (const auto& [bounds, area] : loops_)
            if (area > 1e-4 * bounds.longest() * bounds.longest())
                holes.push_back({Flaw::Kind::hole, bounds.middle(), bounds.longest()});
        return holes;
    }

private:
    struct Loop {
        Bounds bounds;
        double area = 0;
    };

    Id root(Id corner) { return groups_.root(numbers_[corner] - 1); }

    /// From 1, for the corners on the rim.
    std::vector<Id> numbers_;
    std::vector<Loop> loops_;
    Groups groups_;
};

void add_lids(Surface& surface, Rim rim, double radius, const Control& control) {
    Loops loops(surface, rim);
    const auto admits = [&](Id a, Id b, double distance) { return loops.may_meet(a, b, distance); };
    const auto add_face = [&](Id a, Id b, Id c) {
        if (a == b || b == c || c == a) return;
        surface.faces.push_back({a, b, c});
        loops.add_area(a, norm(area_vector(surface.triangle(surface.faces.size() - 1))));
    };
    const auto count = static_cast<double>(rim.size());
    while (!rim.empty()) {
        control.report(1 - static_cast<double>(rim.size()) / count);
        radius *= 2;
        const auto targets = gather(surface.points, rim, radius, admits);
        for (const auto& [a, b] : rim) {
            loops.join(a, targets[a]);
            loops.join(b, targets[b]);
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
    rim = rim_of(Edges(surface));
    add_lids(surface, std::move(rim), radius, control.part(0.5, 1));
    return Edges(surface);
}

} // namespace quern::lbm::geometry
