// Outlines and masks: a plane figure, drawn out along its own z.
#include "lbm/geometry/box_tree.hpp"
#include "lbm/geometry/contour.hpp"

namespace quern::lbm::geometry {
namespace {

class Prism final : public Shape {
public:
    Prism(Contour contour, double depth, const Placement& placement)
        : edges_(std::move(contour)), half_depth_(depth * placement.scale() / 2),
          placement_(placement) {
        const auto reach = placement.reach(2, half_depth_);
        std::vector<BoxTree::Entry> entries;
        for (auto& edge : edges_) {
            Bounds box;
            for (auto& end : edge) box.add(end = scaled(end, placement.scale()));
            entries.push_back(BoxTree::entry(box, entries.size()));
            const auto turned = placement.turned(edge[0]);
            bounds_.add(Bounds{minus(turned, reach), plus(turned, reach)});
            area_ += cross(minus(edge[0], edges_[0][0]), minus(edge[1], edges_[0][0]))[2] / 2;
        }
        tree_ = BoxTree(std::move(entries));
    }

    Bounds bounds() const override { return bounds_; }
    std::optional<double> volume() const override { return std::abs(area_) * 2 * half_depth_; }

    void add_spans(const Line& line, Extent extent, Spans& spans) const override {
        const double half = half_depth_ + (extent == Extent::touching ? touch : 0);
        Span slab;
        slab.keep_between(line, placement_.axis(2), -half, half);
        if (slab.is_empty()) return;
        const auto flat = flattened(line);
        if (norm(flat.along) < 1e-12) {
            for (const auto& span : plane_spans({flat.from, unit_vector(0)}, extent))
                if (span.begin.t <= 0 && span.end.t >= 0) return spans.push_back(slab);
            return;
        }
        for (auto span : plane_spans(flat, extent)) {
            span.keep_within(slab);
            if (!span.is_empty()) spans.push_back(span);
        }
    }

    std::optional<double> only_crossing(const Line& line) const override {
        for (const double t : {0.0, 1.0})
            if (std::abs(dot(line.at(t), placement_.axis(2))) > half_depth_) return {};
        const auto flat = flattened(line);
        auto found = passages(flat, tree_.find(flat, 0, 1));
        std::erase_if(found, [](const Passage& p) { return p.crossing.t < 0 || p.crossing.t > 1; });
        return found.size() == 1 ? std::optional(found[0].crossing.t) : std::nullopt;
    }

    std::vector<Vector> landmarks(std::optional<double> z) const override {
        const auto& axis = placement_.axis(2);
        std::vector<Vector> points;
        for (const auto& [from, to] : edges_) {
            auto point = placement_.turned(scaled(plus(from, to), 0.5));
            if (z) {
                const double along = (*z - point[2]) / axis[2];
                if (!std::isfinite(along) || std::abs(along) > half_depth_) continue;
                point = plus(point, scaled(axis, along));
                point[2] = *z;
            }
            points.push_back(point);
        }
        return points;
    }

private:
    struct Passage {
        Crossing crossing;
        int turn = 0;
    };

    Line flattened(const Line& line) const {
        Line flat{placement_.turned_back(line.from), placement_.turned_back(line.along)};
        flat.from[2] = flat.along[2] = 0;
        return flat;
    }

    /// A corner that is on the line counts as being to its right, for both of its edges.
    std::vector<Passage> passages(const Line& flat, const std::vector<std::uint32_t>& near) const {
        std::vector<Passage> found;
        for (const auto k : near) {
            const auto a = minus(edges_[k][0], flat.from);
            const auto b = minus(edges_[k][1], flat.from);
            const double left_a = cross(flat.along, a)[2];
            const double left_b = cross(flat.along, b)[2];
            if ((left_a > 0) == (left_b > 0)) continue;
            const double t =
                std::lerp(dot(a, flat.along), dot(b, flat.along), left_a / (left_a - left_b)) /
                dot(flat.along, flat.along);
            const auto normal = placement_.turned(cross(minus(b, a), unit_vector(2)));
            found.push_back({{t, normal}, left_a > 0 ? 1 : -1});
        }
        return found;
    }

    Span span_touching(const Line& flat, std::uint32_t edge) const {
        const auto& [a, b] = edges_[edge];
        const auto along = normalised(minus(b, a));
        const Line from_a{minus(flat.from, a), flat.along};
        Span span;
        span.keep_between(from_a, cross(along, unit_vector(2)), -touch, touch);
        span.keep_between(from_a, along, -touch, norm(minus(b, a)) + touch);
        return span;
    }

    /// Where the contour winds around the line's points, either way.
    Spans plane_spans(const Line& flat, Extent extent) const {
        const auto near = tree_.find(flat);
        auto found = passages(flat, near);
        std::ranges::sort(found, {}, [](const Passage& passage) { return passage.crossing.t; });
        Spans spans;
        int winding = 0;
        for (const auto& [crossing, turn] : found) {
            if (winding == 0) spans.push_back({crossing, crossing});
            winding += turn;
            spans.back().end = crossing;
        }
        if (extent == Extent::touching)
            for (const auto edge : near)
                if (const auto span = span_touching(flat, edge); !span.is_empty())
                    spans.push_back(span);
        return spans;
    }

    Contour edges_;
    double half_depth_;
    Placement placement_;
    Bounds bounds_;
    double area_ = 0;
    BoxTree tree_;
};

} // namespace

ShapePointer shape_of(const Outline& outline, const Placement& placement) {
    return std::make_unique<Prism>(contour_of(outline), outline.depth, placement);
}

ShapePointer shape_of(const Mask& mask, const Placement& placement) {
    return std::make_unique<Prism>(contour_of(mask), mask.depth, placement);
}

} // namespace quern::lbm::geometry
