// Boxes, spheres and cylinders.
#include "lbm/geometry/shape.hpp"

#include <numbers>

namespace quern::lbm::geometry {
namespace {

using std::numbers::pi;

/// The stretch of the line within `radius` of the origin.
Span span_of_ball(const Line& line, double radius) {
    const double speed = dot(line.along, line.along);
    const double nearest = speed > 0 ? -dot(line.from, line.along) / speed : 0;
    const double distance = norm(line.at(nearest));
    if (distance > radius) return {{endless}, {-endless}};
    if (speed == 0) return {};
    const double half = std::sqrt((radius - distance) * (radius + distance) / speed);
    return {{nearest - half, line.at(nearest - half)}, {nearest + half, line.at(nearest + half)}};
}

class Convex : public Shape {
public:
    Bounds bounds() const final { return {scaled(reach(), -1), reach()}; }
    void add_spans(const Line& line, Extent extent, Spans& spans) const final {
        const auto found = span(line, extent == Extent::touching ? touch : 0);
        if (!found.is_empty()) spans.push_back(found);
    }
    std::optional<double> only_crossing(const Line& line) const final {
        const auto found = span(line, 0);
        const bool enters = found.begin.t >= 0 && found.begin.t <= 1;
        const bool leaves = found.end.t >= 0 && found.end.t <= 1;
        if (found.is_empty() || enters == leaves) return {};
        return enters ? found.begin.t : found.end.t;
    }

private:
    virtual Vector reach() const = 0;
    virtual Span span(const Line& line, double margin) const = 0;
};

class BoxShape final : public Convex {
public:
    BoxShape(const Box& box, const Placement& placement)
        : placement_(placement), size_(scaled(box.size, placement.scale())) {}

    std::optional<double> volume() const override { return size_[0] * size_[1] * size_[2]; }
    std::optional<double> shadow(const Vector& direction) const override {
        double area = 0;
        for (std::size_t axis = 0; axis < 3; ++axis)
            area += std::abs(dot(direction, placement_.axis(axis))) * size_[(axis + 1) % 3] *
                    size_[(axis + 2) % 3];
        return area;
    }

private:
    Vector reach() const override {
        Vector sum{};
        for (std::size_t axis = 0; axis < 3; ++axis)
            sum = plus(sum, placement_.reach(axis, size_[axis] / 2));
        return sum;
    }
    Span span(const Line& line, double margin) const override {
        Span found;
        for (std::size_t axis = 0; axis < 3; ++axis) {
            const double half = size_[axis] / 2 + margin;
            found.keep_between(line, placement_.axis(axis), -half, half);
        }
        return found;
    }

    Placement placement_;
    Vector size_;
};

class SphereShape final : public Convex {
public:
    explicit SphereShape(double radius) : radius_(radius) {}

    std::optional<double> volume() const override { return 4 * pi / 3 * std::pow(radius_, 3); }
    std::optional<double> shadow(const Vector& /*direction*/) const override {
        return pi * radius_ * radius_;
    }

private:
    Vector reach() const override { return {radius_, radius_, radius_}; }
    Span span(const Line& line, double margin) const override {
        return span_of_ball(line, radius_ + margin);
    }

    double radius_;
};

class CylinderShape final : public Convex {
public:
    CylinderShape(const Cylinder& cylinder, const Placement& placement)
        : axis_(placement.axis(cylinder.axis)), radius_(cylinder.diameter / 2 * placement.scale()),
          length_(cylinder.length * placement.scale()),
          reach_(placement.reach(cylinder.axis, length_ / 2)) {
        for (std::size_t axis = 0; axis < 3; ++axis)
            reach_[axis] += radius_ * norm(cross(axis_, unit_vector(axis)));
    }

    std::optional<double> volume() const override { return pi * radius_ * radius_ * length_; }
    std::optional<double> shadow(const Vector& direction) const override {
        return pi * radius_ * radius_ * std::abs(dot(direction, axis_)) +
               2 * radius_ * length_ * norm(cross(direction, axis_));
    }

private:
    Vector reach() const override { return reach_; }
    Span span(const Line& line, double margin) const override {
        const auto across = [&](const Vector& v) { return minus(v, scaled(axis_, dot(v, axis_))); };
        auto found = span_of_ball({across(line.from), across(line.along)}, radius_ + margin);
        found.keep_between(line, axis_, -length_ / 2 - margin, length_ / 2 + margin);
        return found;
    }

    Vector axis_;
    double radius_;
    double length_;
    Vector reach_;
};

} // namespace

ShapePointer shape_of(const Box& box, const Placement& placement) {
    return std::make_unique<BoxShape>(box, placement);
}

ShapePointer shape_of(const Sphere& sphere, const Placement& placement) {
    return std::make_unique<SphereShape>(sphere.diameter / 2 * placement.scale());
}

ShapePointer shape_of(const Cylinder& cylinder, const Placement& placement) {
    return std::make_unique<CylinderShape>(cylinder, placement);
}

} // namespace quern::lbm::geometry
