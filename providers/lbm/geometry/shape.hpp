// A body's form as the grid sees it: scaled to cells and turned, with its position at 0.
// All that is asked of it is which stretches of a line lie within it.
#pragma once

#include <quern/control.hpp>
#include <quern/lbm/vectors.hpp>
#include <quern/lbm/voxels.hpp>

#include <algorithm>

namespace quern::lbm::geometry {

/// A centre this near a surface is on it, and so within the body, whatever the rounding.
inline constexpr double touch = 1e-5;

struct Bounds {
    Vector low{endless, endless, endless};
    Vector high{-endless, -endless, -endless};

    void add(const Vector& point) { add(Bounds{point, point}); }
    void add(const Bounds& other) {
        for (std::size_t axis = 0; axis < 3; ++axis) {
            low[axis] = std::min(low[axis], other.low[axis]);
            high[axis] = std::max(high[axis], other.high[axis]);
        }
    }
    Bounds moved(const Vector& by) const { return {plus(low, by), plus(high, by)}; }
    Bounds within(const Bounds& other) const {
        Bounds both;
        for (std::size_t axis = 0; axis < 3; ++axis) {
            both.low[axis] = std::max(low[axis], other.low[axis]);
            both.high[axis] = std::min(high[axis], other.high[axis]);
        }
        return both;
    }
    bool is_empty() const { return low[0] > high[0] || low[1] > high[1] || low[2] > high[2]; }
    Vector extent() const { return minus(high, low); }
    Vector middle() const { return scaled(plus(low, high), 0.5); }
    std::size_t longest_axis() const {
        const auto sizes = extent();
        return static_cast<std::size_t>(std::ranges::max_element(sizes) - sizes.begin());
    }
    double longest() const { return extent()[longest_axis()]; }
};

inline Vector unit_vector(std::size_t axis) {
    Vector unit{};
    unit[axis] = 1;
    return unit;
}

/// Zero stays zero.
inline Vector normalised(const Vector& vector) {
    const double length = norm(vector);
    return length > 0 ? scaled(vector, 1 / length) : Vector{};
}

struct Line {
    Vector from{};
    Vector along{};

    Vector at(double t) const { return plus(from, scaled(along, t)); }
};

/// Where a line passes the surface. The normal there may have any length and either sign.
struct Crossing {
    double t = 0;
    Vector normal{};
};

struct Span {
    Crossing begin{-endless};
    Crossing end{endless};

    bool is_empty() const { return !(begin.t <= end.t); }
    void keep_within(const Span& other) {
        if (other.begin.t > begin.t) begin = other.begin;
        if (other.end.t < end.t) end = other.end;
    }
    /// Keeps the points p of the line that have low <= normal . p <= high.
    void keep_between(const Line& line, const Vector& normal, double low, double high) {
        const double start = dot(normal, line.from);
        const double rate = dot(normal, line.along);
        if (rate != 0)
            keep_within({{((rate > 0 ? low : high) - start) / rate, normal},
                         {((rate > 0 ? high : low) - start) / rate, normal}});
        else if (start < low || start > high)
            *this = {{endless}, {-endless}};
    }
    void keep_within(const Line& line, const Bounds& box, double margin) {
        for (std::size_t axis = 0; axis < 3; ++axis)
            keep_between(line, unit_vector(axis), box.low[axis] - margin, box.high[axis] + margin);
    }
};
using Spans = std::vector<Span>;

/// Sorts them, and joins those that meet.
void unite(Spans& spans);

/// What counts as within a shape.
enum class Extent : std::uint8_t {
    exact,
    /// Also what is within `touch` of it.
    touching,
    /// Also surfaces that enclose nothing, as spans of no length.
    with_sheets
};

class Shape {
public:
    virtual ~Shape() = default;

    virtual Bounds bounds() const = 0;
    /// Appends the stretches of the whole line that are within, in any order. They may overlap.
    virtual void add_spans(const Line& line, Extent extent, Spans& spans) const = 0;
    /// A short cut: where the line passes the surface, if it does so just once for t in [0, 1].
    virtual std::optional<double> only_crossing(const Line& /*line*/) const { return {}; }
    /// Nothing where it is not known.
    virtual std::optional<double> volume() const = 0;
    /// The area of its shadow along a unit vector, where a formula gives it.
    virtual std::optional<double> shadow(const Vector& /*direction*/) const { return {}; }
    /// Points on each of its pieces; on their cut with a plane of that z, if one is given.
    virtual std::vector<Vector> landmarks(std::optional<double> /*z*/) const { return {}; }
    virtual std::vector<Flaw> holes() const { return {}; }
};

/// A body's rotation, and the cells in a unit of its form.
class Placement {
public:
    Placement(const Body& body, double spacing);

    double scale() const { return scale_; }
    /// Where the form's axis points.
    const Vector& axis(std::size_t index) const { return axes_[index]; }
    Vector turned(const Vector& v) const {
        return plus(plus(scaled(axes_[0], v[0]), scaled(axes_[1], v[1])), scaled(axes_[2], v[2]));
    }
    Vector turned_back(const Vector& v) const {
        return {dot(axes_[0], v), dot(axes_[1], v), dot(axes_[2], v)};
    }
    /// How far a length along the form's axis reaches along those of the grid. It may be endless.
    Vector reach(std::size_t index, double length) const;

private:
    double scale_;
    std::array<Vector, 3> axes_{};
};

using ShapePointer = std::unique_ptr<const Shape>;

ShapePointer shape_of(const Box& box, const Placement& placement);
ShapePointer shape_of(const Sphere& sphere, const Placement& placement);
ShapePointer shape_of(const Cylinder& cylinder, const Placement& placement);
ShapePointer shape_of(const Outline& outline, const Placement& placement);
ShapePointer shape_of(const Mask& mask, const Placement& placement);
ShapePointer shape_of(const Mesh& mesh, const Placement& placement, bool is_duct,
                      const Control& control);

} // namespace quern::lbm::geometry
