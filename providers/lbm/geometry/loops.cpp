#include "lbm/geometry/loops.hpp"

#include "lbm/geometry/box_tree.hpp"

#include <utility>

namespace quern::lbm::geometry {
namespace {

/// Two loops are the sides of one crack if they come within this share of the smaller one's size.
constexpr double crack_share = 0.1;
/// A patch is nearly closed if its holes are smaller than this beside its own area.
constexpr double closed_share = 0.35;
/// An edge runs along another if its middle is within this share of that one's length.
constexpr double seam_share = 0.15;

bool is_beside(const Vector& point, const Vector& a, const Vector& b) {
    const Line edge{a, minus(b, a)};
    const double t = dot(minus(point, a), edge.along) / dot(edge.along, edge.along);
    return norm(minus(point, edge.at(std::clamp(t, 0.0, 1.0)))) <= seam_share * norm(edge.along);
}

} // namespace

Loops::Loops(const Surface& surface, const Edges& edges, const Rim& rim, const Shells& patches)
    : numbers_(surface.points.size()) {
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
    std::optional<Id> last;
    bool are_several = false;
    edges.for_each([&](std::span<const HalfEdge> uses) {
        const Id patch = patches.of_face[uses[0].face];
        const auto& shell = patches.all[patch];
        if (uses.size() % 2 == 0 || shell.open_area >= closed_share * shell.area) return;
        are_several = are_several || last.value_or(patch) != patch;
        last = loops_[root(uses[0].low)].solid = patch;
    });
    if (are_several) find_seams(surface.points, rim);
}

void Loops::find_seams(const std::vector<Vector>& points, const Rim& rim) {
    std::vector<BoxTree::Entry> entries;
    for (const auto& [a, b] : rim) {
        const auto reach = scaled({1, 1, 1}, seam_share * norm(minus(points[b], points[a])));
        Bounds bounds;
        for (const Id end : {a, b})
            bounds.add(Bounds{minus(points[end], reach), plus(points[end], reach)});
        entries.push_back(BoxTree::entry(bounds, entries.size()));
    }
    const BoxTree tree(std::move(entries));
    std::vector<double> surplus(loops_.size());
    for (const auto& [a, b] : rim) {
        const Id loop = root(a);
        const auto middle = scaled(plus(points[a], points[b]), 0.5);
        const bool has_partner = std::ranges::any_of(tree.find({middle, {}}), [&](Id k) {
            return root(rim[k][0]) != loop &&
                   is_beside(middle, points[rim[k][0]], points[rim[k][1]]);
        });
        surplus[loop] += (has_partner ? 1 : -1) * norm(minus(points[b], points[a]));
    }
    for (std::size_t k = 0; k < loops_.size(); ++k) loops_[k].is_seam = surplus[k] > 0;
}

bool Loops::may_meet(Id a, Id b, double distance) {
    const auto& first = loops_[root(a)];
    const auto& second = loops_[root(b)];
    if (&first == &second) return true;
    // Solids that overlap must stay apart, even where their holes happen to lie together.
    if (first.solid && second.solid && first.solid != second.solid &&
        !(first.is_seam && second.is_seam))
        return false;
    return distance <= crack_share * std::min(first.bounds.longest(), second.bounds.longest());
}

void Loops::join(Id a, Id b) {
    if (root(a) == root(b)) return;
    auto& kept = loops_[std::min(root(a), root(b))];
    auto& other = loops_[std::max(root(a), root(b))];
    groups_.join(root(a), root(b));
    kept.bounds.add(other.bounds);
    kept.lid_area += std::exchange(other.lid_area, 0);
    if (kept.solid || !other.solid) return;
    kept.solid = other.solid;
    kept.is_seam = other.is_seam;
}

std::vector<Flaw> Loops::holes() const {
    std::vector<Flaw> holes;
    // A loop that encloses next to nothing is a seam with T-junctions.
    for (const auto& loop : loops_)
        if (const double size = loop.bounds.longest(); loop.lid_area > 1e-4 * size * size)
            holes.push_back({Flaw::Kind::hole, loop.bounds.middle(), size});
    return holes;
}

} // namespace quern::lbm::geometry
