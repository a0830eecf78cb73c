#include "lbm/geometry/surface.hpp"

#include <bit>

namespace quern::lbm::geometry {
namespace {

/// Numbers vectors in the order in which they first come.
class Numbering {
public:
    Numbering(std::vector<Vector>& distinct, std::size_t most)
        : distinct_(distinct), slots_(std::bit_ceil(most + most / 4 + 1)) {}

    Id number(const Vector& value) {
        for (std::size_t at = hash_of(value);; ++at) {
            auto& slot = slots_[at & (slots_.size() - 1)];
            if (slot == 0) {
                distinct_.push_back(value);
                slot = static_cast<Id>(distinct_.size());
            }
            if (distinct_[slot - 1] == value) return slot - 1;
        }
    }

private:
    std::vector<Vector>& distinct_;
    std::vector<Id> slots_;
};

} // namespace

std::size_t hash_of(const Vector& point) {
    std::uint64_t hash = 0;
    for (const double value : point) {
        // Adding 0 takes the sign off a zero.
        hash ^= std::bit_cast<std::uint64_t>(value + 0.0);
        for (int round = 0; round < 2; ++round) hash = (hash ^ hash >> 32U) * 0x9E3779B97F4A7C15;
    }
    return hash >> 24U;
}

Edges::Edges(const Surface& surface) : uses_(3 * surface.faces.size()) {
    std::vector<std::size_t> ends(surface.points.size() + 1);
    for (const auto& face : surface.faces)
        for (std::size_t k = 0; k < 3; ++k) ++ends[std::min(face[k], face[(k + 1) % 3]) + 1];
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    for (Id face = 0; face < surface.faces.size(); ++face)
        for (std::size_t k = 0; k < 3; ++k) {
            const Id a = surface.faces[face][k];
            const Id b = surface.faces[face][(k + 1) % 3];
            uses_[ends[std::min(a, b)]++] = {std::min(a, b), std::max(a, b), face, a < b};
        }
    for (std::size_t low = 0; low < surface.points.size(); ++low)
        std::sort(uses_.data() + (low == 0 ? 0 : ends[low - 1]), uses_.data() + ends[low],
                  [](const HalfEdge& a, const HalfEdge& b) { return a.high < b.high; });
}

Surface surface_of(const Mesh& mesh, const Placement& placement) {
    Surface surface;
    Numbering corners(surface.points, 3 * mesh.triangles->size());
    surface.faces.reserve(mesh.triangles->size());
    for (const auto& [a, b, c] : *mesh.triangles)
        surface.faces.push_back({corners.number(a), corners.number(b), corners.number(c)});
    for (auto& point : surface.points) point = placement.turned(scaled(point, placement.scale()));
    drop_needless_faces(surface);
    return surface;
}

void drop_needless_faces(Surface& surface) {
    std::vector<Vector> seen;
    Numbering faces(seen, surface.faces.size());
    std::size_t kept = 0;
    for (const Face face : surface.faces) {
        auto sorted = face;
        std::ranges::sort(sorted);
        if (sorted[0] == sorted[1] || sorted[1] == sorted[2]) continue;
        Vector key{};
        std::ranges::copy(sorted, key.begin());
        if (faces.number(key) == kept) surface.faces[kept++] = face;
    }
    surface.faces.resize(kept);
    surface.first_lid = kept;
}

} // namespace quern::lbm::geometry
