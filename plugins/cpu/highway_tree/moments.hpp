#pragma once

#include "cpu/highway_tree/halving.hpp"

#include <cmath>

namespace quern::highway_tree {

/// What a node's bodies amount to, in f64.
template <class T> class Moments {
public:
    Moments() = default;

    explicit Moments(std::span<const Body<T>> bodies) : box_(Box<T>::around(bodies)) {
        if (bodies.size() > leaf_size) {
            // A pile at one point may be so large that its sum needs the extra digits.
            long double total = 0;
            for (const auto& body : bodies) total += body.mass;
            mass_ = static_cast<double>(total);
        } else {
            for (const auto& body : bodies) mass_ += body.mass;
        }
        has_negative_mass_ = std::ranges::any_of(bodies, [](auto& body) { return body.mass < 0; });
        if (!has_centre() || box_.is_point()) return;
        std::array<double, leaf_size> shares{};
        for (std::size_t i = 0; i < bodies.size(); ++i) {
            shares[i] = bodies[i].mass / mass_;
            add_offset(shares[i], from_corner(bodies[i].position));
        }
        for (std::size_t i = 0; i < bodies.size(); ++i)
            add_spread(shares[i], from_corner(bodies[i].position), {});
    }

    Moments(const Moments& a, const Moments& b)
        : mass_(a.mass_ + b.mass_),
          has_negative_mass_(a.has_negative_mass_ || b.has_negative_mass_) {
        for (int axis = 0; axis < 3; ++axis) {
            box_.low[axis] = std::min(a.box_.low[axis], b.box_.low[axis]);
            box_.high[axis] = std::max(a.box_.high[axis], b.box_.high[axis]);
        }
        if (!has_centre()) return;
        const std::array shares{a.mass_ / mass_, b.mass_ / mass_};
        const std::array centres{from_corner(a.box_.low.data(), a.offset_),
                                 from_corner(b.box_.low.data(), b.offset_)};
        add_offset(shares[0], centres[0]);
        add_offset(shares[1], centres[1]);
        add_spread(shares[0], centres[0], a.spread_);
        add_spread(shares[1], centres[1], b.spread_);
    }

    Cell<T> cell(const Node& node, double theta) const {
        Cell<T> cell{};
        cell.node = node;
        cell.mass = static_cast<T>(mass_);
        for (int axis = 0; axis < 3; ++axis)
            cell.position[axis] = static_cast<T>(box_.low[axis] + offset_[axis]);
        for (int i = 0; i < 6; ++i) cell.spread[i] = static_cast<T>(-3 * spread_[i]);
        cell.half_trace = static_cast<T>(-1.5 * (spread_[0] + spread_[1] + spread_[2]));
        cell.reach = static_cast<T>(reach(from_corner(cell.position), theta));
        return cell;
    }

private:
    using Triple = std::array<double, 3>;
    using Spread = std::array<double, 6>;

    bool has_centre() const { return mass_ > 0 && !has_negative_mass_; }

    Triple from_corner(const T* point, Triple beyond = {}) const {
        for (int axis = 0; axis < 3; ++axis) beyond[axis] += double{point[axis]} - box_.low[axis];
        return beyond;
    }

    void add_offset(double share, const Triple& place) {
        for (int axis = 0; axis < 3; ++axis) offset_[axis] += share * place[axis];
    }

    /// By the theorem of parallel axes.
    void add_spread(double share, const Triple& place, const Spread& own) {
        const double x = place[0] - offset_[0];
        const double y = place[1] - offset_[1];
        const double z = place[2] - offset_[2];
        const Spread moved{x * x, y * y, z * z, x * y, x * z, y * z};
        for (int i = 0; i < 6; ++i) spread_[i] += share * (own[i] + moved[i]);
    }

    double reach(const Triple& centre, double theta) const {
        if (box_.is_point()) return -1;
        if (has_negative_mass_) return std::numeric_limits<double>::infinity();
        if (mass_ == 0) return -1;
        double diagonal = 0;
        double lopsided = 0;
        for (int axis = 0; axis < 3; ++axis) {
            const double side = box_.side(axis);
            diagonal += side * side;
            lopsided += (centre[axis] - side / 2) * (centre[axis] - side / 2);
        }
        // The second is beyond the box's corners, however distances are rounded.
        const double distance =
            std::max(box_.side(box_.longest_axis()) / theta, 0.51 * std::sqrt(diagonal)) +
            std::sqrt(lopsided);
        return 4 * distance * distance;
    }

    Box<T> box_{};
    double mass_ = 0;
    /// Of the centre of mass from the box's low corner, which keeps its digits far from the origin.
    Triple offset_{};
    Spread spread_{};
    bool has_negative_mass_ = false;
};

} // namespace quern::highway_tree
