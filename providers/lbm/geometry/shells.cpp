#include "lbm/geometry/surface.hpp"

#include <map>

namespace quern::lbm::geometry {
namespace {

/// A patch ends where an edge has more than two faces. Each face is a member twice: 2k is face k
/// as it stands, and 2k + 1 is it turned over.
std::vector<bool> faces_to_turn(const Surface& surface, const Edges& edges) {
    const auto count = static_cast<Id>(surface.faces.size());
    Groups sides(std::size_t{2} * count);
    edges.for_each([&](std::span<const HalfEdge> uses) {
        if (uses.size() != 2) return;
        const Id a = 2 * uses[0].face;
        const Id b = 2 * uses[1].face + (uses[0].ascends == uses[1].ascends ? 1 : 0);
        if (sides.root(a) == sides.root(b ^ 1U)) return;
        sides.join(a, b);
        sides.join(a ^ 1U, b ^ 1U);
    });
    std::vector<double> votes(std::size_t{2} * count);
    for (Id face = 0; face < surface.first_lid; ++face)
        votes[sides.root(2 * face)] += norm(area_vector(surface.triangle(face)));
    std::vector<bool> turns(count);
    for (Id face = 0; face < count; ++face) {
        const Id kept = sides.root(2 * face);
        const Id turned = sides.root(2 * face + 1);
        turns[face] = std::pair(votes[turned], turned) > std::pair(votes[kept], kept);
    }
    return turns;
}

/// How many more of the faces below `end` run up the edge than down it, once they are turned.
int balance_of(std::span<const HalfEdge> uses, const std::vector<bool>& turns, std::size_t end) {
    int balance = 0;
    for (const auto& use : uses)
        if (use.face < end) balance += use.ascends == turns[use.face] ? -1 : 1;
    return balance;
}

Shells connected_shells(const Surface& surface, const Edges& edges) {
    Groups groups(surface.faces.size());
    edges.for_each([&](std::span<const HalfEdge> uses) {
        for (const auto& use : uses.subspan(1)) groups.join(uses[0].face, use.face);
    });
    Shells shells{{}, std::vector<Id>(surface.faces.size())};
    for (Id face = 0; face < surface.faces.size(); ++face) {
        const Id first = groups.root(face);
        if (first == face) shells.all.emplace_back();
        shells.of_face[face] =
            first == face ? static_cast<Id>(shells.all.size() - 1) : shells.of_face[first];
    }
    return shells;
}

void measure(const Surface& surface, Shells& shells) {
    for (std::size_t face = 0; face < surface.faces.size(); ++face)
        for (const auto& corner : surface.triangle(face))
            shells.all[shells.of_face[face]].bounds.add(corner);
    for (std::size_t face = 0; face < surface.faces.size(); ++face) {
        auto& shell = shells.all[shells.of_face[face]];
        const auto corners = surface.triangle(face);
        const auto area = area_vector(corners);
        if (face < surface.first_lid) shell.area += norm(area);
        shell.volume += dot(area, minus(corners[0], shell.bounds.middle())) / 3;
    }
}

/// From the rims, since the triangles of a lid may fold over each other.
void measure_holes(const Surface& surface, const Edges& edges, const std::vector<bool>& turns,
                   Shells& shells) {
    std::vector<HalfEdge> rim;
    Groups loops(surface.points.size());
    edges.for_each([&](std::span<const HalfEdge> uses) {
        const int balance = balance_of(uses, turns, surface.first_lid);
        if (balance == 0) return;
        rim.push_back({uses[0].low, uses[0].high, uses[0].face, balance > 0});
        loops.join(uses[0].low, uses[0].high);
    });
    // The two sides of a crack cancel.
    for (const auto& [a, b, c] : std::span(surface.faces).subspan(surface.first_lid)) {
        loops.join(a, b);
        loops.join(a, c);
    }
    std::map<std::array<Id, 2>, Vector> areas;
    for (const auto& [low, high, face, ascends] : rim) {
        const auto& points = surface.points;
        const auto sector = area_vector({points[loops.root(low)], points[low], points[high]});
        auto& area = areas[{shells.of_face[face], loops.root(low)}];
        area = ascends ? plus(area, sector) : minus(area, sector);
    }
    for (const auto& [loop, area] : areas) shells.all[loop[0]].open_area += norm(area);
}

} // namespace

Shells orient_shells(Surface& surface, const Edges& edges) {
    const auto turns = faces_to_turn(surface, edges);
    for (std::size_t face = 0; face < turns.size(); ++face)
        if (turns[face]) std::swap(surface.faces[face][1], surface.faces[face][2]);
    auto shells = connected_shells(surface, edges);
    edges.for_each([&](std::span<const HalfEdge> uses) {
        if (balance_of(uses, turns, turns.size()) != 0)
            shells.all[shells.of_face[uses[0].face]].is_oriented = false;
    });
    measure(surface, shells);
    measure_holes(surface, edges, turns, shells);
    return shells;
}

} // namespace quern::lbm::geometry
