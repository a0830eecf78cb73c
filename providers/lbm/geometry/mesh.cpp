// A mesh: the union of its closed shells, less their cavities.
#include "lbm/geometry/triangles.hpp"

namespace quern::lbm::geometry {
namespace {

/// A shell whose holes are this large beside its own area is a sail or a plate, not a leaky solid.
constexpr double sheet_share = 0.75;
/// Where the triangles of a lid overlap they enclose this much at most, in cells, and nothing real.
constexpr double lid_thickness = 1e-3;

/// How often a line has entered each of the shells that it is in.
class Windings {
public:
    /// Returns the change in the sum of those shells' weights.
    int pass(const Shell& shell, int turn) {
        const auto found = std::ranges::find(open_, &shell, &Open::shell);
        if (found == open_.end()) {
            open_.push_back({&shell, turn});
            return shell.weight;
        }
        found->winding += turn;
        if (shell.is_oriented && found->winding != 0) return 0;
        open_.erase(found);
        return -shell.weight;
    }

private:
    struct Open {
        const Shell* shell;
        int winding;
    };
    std::vector<Open> open_;
};

class MeshShape final : public Shape {
public:
    MeshShape(Surface surface, bool is_duct, const Control& control)
        : surface_(std::move(surface)),
          shells_(orient_shells(surface_, close_surface(surface_, control.part(0, 0.5)))),
          tree_(tree_of(surface_, control.part(0.5, 1))) {
        for (auto& shell : shells_.all) {
            bounds_.add(shell.bounds);
            // A duct must hold something, so a ring is a short pipe.
            const bool holds = is_duct && std::abs(shell.volume) > lid_thickness * shell.area;
            if (!holds && shell.open_area >= sheet_share * shell.area) shell.weight = 0;
        }
        if (shells_.all.empty())
            bounds_.add(surface_.points[0]);
        else
            find_cavities();
    }

    Bounds bounds() const override { return bounds_; }
    std::vector<Flaw> holes() const override { return surface_.holes; }

    void add_spans(const Line& line, Extent extent, Spans& spans) const override {
        const auto near = tree_.find(line);
        const auto found = hits(line, near);
        Windings windings;
        int depth = 0;
        Hit entry;
        for (const auto& hit : found) {
            const auto& shell = shell_of(hit.face);
            if (shell.weight == 0 && extent == Extent::with_sheets && !is_lid(hit.face))
                spans.push_back({crossing(hit), crossing(hit)});
            const bool was_in = depth > 0;
            depth += windings.pass(shell, hit.turn);
            if (!was_in) entry = hit;
            if (!was_in || depth > 0) continue;
            if (!is_lid(entry.face) || !is_lid(hit.face) || hit.t - entry.t > lid_thickness)
                spans.push_back({crossing(entry), crossing(hit)});
        }
        if (extent != Extent::touching) return;
        for (const Id face : near)
            if (!is_lid(face) && shell_of(face).weight != 0)
                if (const auto span = span_touching(line, surface_.triangle(face));
                    !span.is_empty())
                    spans.push_back(span);
    }

    std::optional<double> only_crossing(const Line& line) const override {
        std::optional<double> only;
        for (const Id face : tree_.find(line, 0, 1)) {
            const auto found = pierce(line, surface_.triangle(face));
            if (!found || found->t < 0 || found->t > 1 || shell_of(face).weight == 0) continue;
            if (only) return {};
            only = found->t;
        }
        return only;
    }

    /// Not known where solid shells may overlap.
    std::optional<double> volume() const override {
        constexpr std::size_t most_compared = 4096;
        std::vector<Bounds> solids;
        double sum = 0;
        for (const auto& shell : shells_.all) {
            if (shell.weight == 0) continue;
            if (!shell.is_oriented || solids.size() > most_compared) return {};
            sum += shell.weight * std::abs(shell.volume);
            if (shell.weight < 0) continue;
            for (const auto& other : solids)
                if (!other.within(shell.bounds).is_empty()) return {};
            solids.push_back(shell.bounds);
        }
        return sum;
    }

    std::vector<Vector> landmarks(std::optional<double> z) const override {
        std::vector<Vector> points;
        for (std::size_t face = 0; face < surface_.first_lid; ++face) {
            const auto corners = surface_.triangle(face);
            if (area_vector(corners) == Vector{}) continue;
            if (!z) points.push_back(centroid(face));
            for (std::size_t k = 0; z && k < 3; ++k) {
                const Line edge{corners[k], minus(corners[(k + 1) % 3], corners[k])};
                if (!(corners[k][2] <= *z && corners[(k + 1) % 3][2] > *z)) continue;
                points.push_back(edge.at((*z - edge.from[2]) / edge.along[2]));
                points.back()[2] = *z;
            }
        }
        return points;
    }

private:
    struct Hit : Piercing {
        Id face = 0;
    };

    const Shell& shell_of(Id face) const { return shells_.all[shells_.of_face[face]]; }
    bool is_lid(Id face) const { return face >= surface_.first_lid; }
    Crossing crossing(const Hit& hit) const {
        return {hit.t, area_vector(surface_.triangle(hit.face))};
    }
    Vector centroid(std::size_t face) const {
        const auto [a, b, c] = surface_.triangle(face);
        return scaled(plus(plus(a, b), c), 1.0 / 3);
    }

    std::vector<Hit> hits(const Line& line, const std::vector<Id>& near) const {
        std::vector<Hit> found;
        for (const Id face : near)
            if (const auto piercing = pierce(line, surface_.triangle(face)))
                found.push_back({*piercing, face});
        std::ranges::sort(found, {}, &Hit::t);
        return found;
    }

    bool holds_point(const Vector& point) const {
        Spans spans;
        add_spans({point, unit_vector(0)}, Extent::touching, spans);
        return std::ranges::any_of(spans,
                                   [](const Span& s) { return s.begin.t <= 0 && s.end.t >= 0; });
    }

    /// A cavity faces the other way than the largest shell, and lies within the solids. Any other
    /// shell that faces so is a solid that was turned inside out.
    void find_cavities() {
        const auto size = [](const Shell& shell) { return shell.weight * std::abs(shell.volume); };
        const double outwards = std::ranges::max(shells_.all, {}, size).volume;
        std::vector<int> weights;
        for (auto& shell : shells_.all) {
            const bool is_inverted = shell.weight != 0 && shell.volume * outwards < 0;
            weights.push_back(is_inverted ? -1 : shell.weight);
            if (is_inverted) shell.weight = 0;
        }
        // The first few faces of a shell are tried, and then ever fewer.
        std::vector<Index> seen(weights.size());
        for (Id face = 0; face < surface_.first_lid; ++face) {
            const Id shell = shells_.of_face[face];
            if (weights[shell] >= 0) continue;
            const Index count = seen[shell]++;
            if (count % (1 + count / 64) == 0 && !holds_point(centroid(face))) weights[shell] = 1;
        }
        for (std::size_t k = 0; k < weights.size(); ++k) shells_.all[k].weight = weights[k];
    }

    Surface surface_;
    Shells shells_;
    BoxTree tree_;
    Bounds bounds_;
};

} // namespace

ShapePointer shape_of(const Mesh& mesh, const Placement& placement, bool is_duct,
                      const Control& control) {
    return std::make_unique<MeshShape>(surface_of(mesh, placement), is_duct, control);
}

} // namespace quern::lbm::geometry
