// What a body or a cell does to a line of targets.
#pragma once

#include "nbody/kernels/tree/cells.hpp"

namespace quern::nbody::kernels::tree {

template <class T> using Points = std::array<Line<T>, 3>;

/// From some targets to a source, with softening.
template <class T> struct Separation {
    /// 1 over the distance, and the way to the source times that.
    Line<T> inverse;
    Points<T> direction;

    /// For distances whose cubes are in range.
    static Separation quick(const Points<T>& way, const Expr<T>& softening) {
        const auto inverse =
            rsqrt(softening * softening + way[0] * way[0] + way[1] * way[1] + way[2] * way[2]);
        return {inverse, each_axis([&](int axis) { return way[axis] * inverse; })};
    }

    /// For any distance. At 0, and in the lanes where `counts` is 0 and not 1, all is 0. It does
    /// without `select`, which a processor does lane by lane.
    template <class Counts>
    static Separation careful(const Points<T>& way, const Expr<T>& softening,
                              const Counts& counts) {
        const auto length = max(longest(way), softening);
        const auto kept = min(length * (1 / least<T>), counts);
        const auto scale = kept / max(length, least<T>);
        const auto scaled = each_axis([&](int axis) { return way[axis] * scale; });
        const auto soft = softening * scale;
        const auto inverse = rsqrt((1 - kept) + soft * soft + dot(scaled, scaled));
        return {inverse * scale, each_axis([&](int axis) { return scaled[axis] * inverse; })};
    }
};

/// The sums of a line of targets: three for accelerations, or one for potentials.
template <class T> class Sums {
public:
    explicit Sums(const std::vector<Line<T>>& first) : lines_(first.begin(), first.end()) {}

    Line<T> operator[](int component) const { return lines_[component]; }

    void add_body(const Expr<T>& mass, const Separation<T>& to) {
        const auto potential = mass * to.inverse;
        if (lines_.size() == 1) return lines_[0] += potential;
        for (int axis = 0; axis < 3; ++axis)
            lines_[axis] += potential * to.inverse * to.direction[axis];
    }

    /// The same in fewer steps, where the mass over the distance cubed is in range.
    void add_quick_body(const Expr<T>& mass, const Points<T>& way, const Expr<T>& softening) {
        const auto inverse = Separation<T>::quick(way, softening).inverse;
        if (lines_.size() == 1) return lines_[0] += mass * inverse;
        for (int axis = 0; axis < 3; ++axis)
            lines_[axis] += mass * inverse * (inverse * inverse) * way[axis];
    }

    /// The softened potential to second order, or its gradient. `q` is three times the spread.
    void add_cell(const Expr<T>& mass, const Expr<T>& side, const Symmetric<T>& q,
                  const Separation<T>& to) {
        const auto& u = to.direction;
        const Points<T> qu{q[0] * u[0] + q[3] * u[1] + q[4] * u[2],
                           q[3] * u[0] + q[1] * u[1] + q[5] * u[2],
                           q[4] * u[0] + q[5] * u[1] + q[2] * u[2]};
        const auto trace = q[0] + q[1] + q[2];
        const auto angle = side * to.inverse;
        const auto potential = mass * to.inverse;
        if (lines_.size() == 1)
            return lines_[0] +=
                   potential * (1 + angle * angle * (0.5 * dot(u, qu) - trace * (1.0 / 6)));
        const auto pull = potential * to.inverse;
        const auto across = pull * (angle * angle);
        const auto along = pull + across * (2.5 * dot(u, qu) - 0.5 * trace);
        for (int axis = 0; axis < 3; ++axis)
            lines_[axis] = lines_[axis] + along * u[axis] - across * qu[axis];
    }

private:
    std::vector<Var<Line<T>>> lines_;
};

} // namespace quern::nbody::kernels::tree
