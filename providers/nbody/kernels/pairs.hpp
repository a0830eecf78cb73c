// The gravity between bodies. A body is a line of four numbers: x, y, z and its mass.
#pragma once

#include <quern/kernel.hpp>

namespace quern::nbody::kernels {

using namespace kernel;

inline constexpr int body_width = 4;
inline constexpr int mass_lane = 3;

template <class T> struct System {
    In<T, 2> positions;
    In<T, 1> masses;
    Expr<T> softening2;

    Int count() const { return masses.extent(0); }
    /// Past the last body there are massless ones at its point.
    Line<T> body(const Int& index, const Int& end) const {
        const Int i = min(index, end - 1);
        return make_line<T>(
            {positions(i, 0), positions(i, 1), positions(i, 2), select(index < end, masses(i), 0)});
    }
};

/// How far each lane's body is from the first lane's, where a group's threads hold a run of bodies.
inline Line<index_type> lane_offsets(int count) {
    std::vector<Int> offsets;
    offsets.reserve(count);
    for (int lane = 0; lane < count; ++lane) offsets.emplace_back(lane * group_size());
    return make_line(offsets);
}

/// Several bodies, one in each lane.
template <class T> class Targets {
public:
    Targets(const System<T>& system, const Line<index_type>& indices, const Int& end) {
        std::array<std::vector<Expr<T>>, body_width> columns;
        for (int lane = 0; lane < indices.width(); ++lane) {
            const auto body = system.body(indices[lane], end);
            for (int k = 0; k < body_width; ++k) columns[k].push_back(body[k]);
        }
        for (const auto& column : columns) lines_.push_back(make_line(column));
    }

    const Line<T>& coordinate(int axis) const { return lines_[axis]; }
    const Line<T>& mass() const { return lines_[mass_lane]; }

private:
    std::vector<Line<T>> lines_;
};

/// The pairs that one source makes with some targets.
template <class T> class Pairs {
public:
    /// `components` is 3 for accelerations and 1 for potentials.
    Pairs(const Targets<T>& targets, const Line<T>& source, const Expr<T>& softening2,
          int components)
        : components_(components),
          along_{source[0] - targets.coordinate(0), source[1] - targets.coordinate(1),
                 source[2] - targets.coordinate(2)},
          distance2_(softening2 + along_[0] * along_[0] + along_[1] * along_[1] +
                     along_[2] * along_[2]),
          inverse_(rsqrt(distance2_)) {}

    /// Without this, two unsoftened bodies at one point give terms that are not finite.
    template <class Condition> Pairs without_coincident_and(const Condition& is_self) const {
        return {*this, select(distance2_ == 0 || is_self, 0, inverse_)};
    }

    /// A component of a mass's pull towards the source, or its potential. The mass is divided by
    /// the distance first, since the distance cubed may leave the range.
    template <class Mass> Line<T> term(const Mass& mass, int component) const {
        if (components_ == 1) return mass * inverse_;
        return mass * inverse_ * (inverse_ * inverse_) * along_[component];
    }

    /// The same where the distance cubed is in range. The terms of two masses then share more.
    template <class Mass> Line<T> quick_term(const Mass& mass, int component) const {
        if (components_ == 1) return mass * inverse_;
        return mass * (inverse_ * inverse_ * inverse_) * along_[component];
    }

    /// The derivative in time of a `term` of the acceleration. `motion` is the pairs of the
    /// velocities.
    template <class Mass>
    Line<T> jerk_term(const Mass& mass, const Pairs& motion, int component) const {
        const auto& speed = motion.along_;
        const Line<T> rate = 3 * (inverse_ * inverse_) *
                             (along_[0] * speed[0] + along_[1] * speed[1] + along_[2] * speed[2]);
        return mass * inverse_ * (inverse_ * inverse_) *
               (speed[component] - rate * along_[component]);
    }

private:
    Pairs(const Pairs& other, const Line<T>& inverse)
        : components_(other.components_), along_(other.along_), distance2_(other.distance2_),
          inverse_(inverse) {}

    int components_;
    std::array<Line<T>, 3> along_;
    Line<T> distance2_;
    Line<T> inverse_;
};

} // namespace quern::nbody::kernels
