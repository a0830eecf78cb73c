// A Barnes-Hut tree in f64. Each cell is the least box round its bodies and is halved across its
// longest side, so the tree follows the bodies to any scale. Each body walks it alone.
#include "nbody/reference/trees.hpp"

#include <numeric>

namespace quern::nbody {
namespace {

struct PlainCell {
    /// Its bodies, in the tree's order.
    Index first = 0;
    Index last = 0;
    /// The first of its two halves, or 0.
    Index halves = 0;
    double mass = 0;
    Vector centre{};
    /// The second moments round the centre, per unit mass.
    std::array<Vector, 3> spread{};
    /// It is taken from further than the root of this. Negative if its bodies are at one point.
    double reach_squared = -1;
};

struct Felt {
    Vector acceleration{};
    double potential = 0;

    /// The Taylor series of the softened potential, to second order. `d` points to the source.
    void add(const Vector& d, double softening, double mass,
             const std::array<Vector, 3>* spread = nullptr) {
        const double r2 = squared(d) + softening * softening;
        if (r2 == 0) return;
        const double r = std::sqrt(r2);
        const Vector u{d[0] / r, d[1] / r, d[2] / r};
        Vector su{};
        double trace = 0;
        for (int axis = 0; spread && axis < 3; ++axis) {
            su[axis] = dot((*spread)[axis], u) / r2;
            trace += (*spread)[axis][axis] / r2;
        }
        const double usu = dot(u, su);
        potential -= mass / r * (1 + 1.5 * usu - 0.5 * trace);
        for (int axis = 0; axis < 3; ++axis)
            acceleration[axis] +=
                mass / r2 * ((1 + 7.5 * usu - 1.5 * trace) * u[axis] - 3 * su[axis]);
    }
};

class PlainTree {
public:
    PlainTree(std::vector<PointMass> bodies, double theta, const Call& call)
        : bodies_(std::move(bodies)), order_(bodies_.size()), theta_(theta) {
        std::iota(order_.begin(), order_.end(), Index{0});
        cells_.push_back({.last = std::ssize(order_)});
        for (Index cell = 0; cell < std::ssize(cells_); ++cell) {
            if (cell % 64 == 0) call.report(0);
            describe_and_halve(cell);
        }
    }

    Index body_at(Index place) const { return order_[place]; }

    Felt felt_at(Index place, double softening) const {
        const auto& here = at(place).position;
        Felt felt;
        for (std::vector<Index> pending{0}; !pending.empty();) {
            const auto& cell = cells_[pending.back()];
            pending.pop_back();
            const auto d = cell.centre - here;
            const bool is_own = cell.first <= place && place < cell.last;
            if (!is_own && squared(d) > cell.reach_squared) {
                felt.add(d, softening, cell.mass, &cell.spread);
            } else if (cell.halves != 0) {
                pending.push_back(cell.halves);
                pending.push_back(cell.halves + 1);
            } else {
                for (Index other = cell.first; other < cell.last; ++other)
                    if (other != place)
                        felt.add(at(other).position - here, softening, at(other).mass);
            }
        }
        return felt;
    }

private:
    static constexpr Index leaf_size = 6;

    const PointMass& at(Index place) const { return bodies_[order_[place]]; }

    void describe_and_halve(Index index) {
        auto& cell = cells_[index];
        Vector low = at(cell.first).position;
        Vector high = low;
        for (Index i = cell.first; i < cell.last; ++i) {
            for (int axis = 0; axis < 3; ++axis) {
                low[axis] = std::min(low[axis], at(i).position[axis]);
                high[axis] = std::max(high[axis], at(i).position[axis]);
            }
            cell.mass += at(i).mass;
        }
        cell.centre = low;
        const auto sides = high - low;
        const auto axis = std::ranges::max_element(sides) - sides.begin();
        if (sides[axis] > 0) describe(cell, low, sides);
        if (cell.last - cell.first <= leaf_size) return;

        // Bodies at one point are halved by their number.
        const Index first = cell.first;
        const Index last = cell.last;
        Index cut = std::midpoint(first, last);
        if (sides[axis] > 0) {
            const double middle = std::midpoint(low[axis], high[axis]);
            const auto is_low = [&](Index body) {
                const double x = bodies_[body].position[axis];
                return x < middle || x == low[axis];
            };
            cut = std::partition(order_.begin() + first, order_.begin() + last, is_low) -
                  order_.begin();
        }
        cell.halves = std::ssize(cells_);
        cells_.push_back({.first = first, .last = cut});
        cells_.push_back({.first = cut, .last = last});
    }

    void describe(PlainCell& cell, const Vector& low, const Vector& sides) const {
        const auto share = [&](Index i) { return cell.mass > 0 ? at(i).mass / cell.mass : 0; };
        Vector offset{};
        bool has_negative_mass = false;
        for (Index i = cell.first; i < cell.last; ++i) {
            offset = offset + share(i) * (at(i).position - low);
            has_negative_mass = has_negative_mass || at(i).mass < 0;
        }
        cell.centre = cell.centre + offset;
        for (Index i = cell.first; i < cell.last; ++i) {
            const auto d = at(i).position - cell.centre;
            for (int row = 0; row < 3; ++row)
                for (int column = 0; column < 3; ++column)
                    cell.spread[row][column] += share(i) * d[row] * d[column];
        }
        const auto lopsided = offset - 0.5 * sides;
        const double reach =
            std::max(std::ranges::max(sides) / theta_, length(sides) / 2) + length(lopsided);
        cell.reach_squared =
            has_negative_mass ? std::numeric_limits<double>::infinity() : reach * reach;
    }

    std::vector<PointMass> bodies_;
    std::vector<Index> order_;
    std::vector<PlainCell> cells_;
    double theta_;
};

template <class T> void sum_by_tree(const Call& call, const Gravity& gravity, double theta) {
    const auto output = call.output(0);
    auto bodies = point_masses(call);
    const auto n = std::ssize(bodies);
    if (n == 0 || !std::ranges::all_of(bodies, &PointMass::is_finite)) {
        for (Index i = 0; i < output.size(); ++i)
            output.at<T>(i) = std::numeric_limits<T>::quiet_NaN();
        return;
    }
    const PlainTree tree(std::move(bodies), theta, call);
    const auto sum_at = [&](Index place) {
        const auto felt = tree.felt_at(place, gravity.softening);
        const Index body = tree.body_at(place);
        if (output.rank() == 1) output.at<T>(body) = static_cast<T>(gravity.G * felt.potential);
        for (Index axis = 0; output.rank() == 2 && axis < 3; ++axis)
            output.at<T>(3 * body + axis) = static_cast<T>(gravity.G * felt.acceleration[axis]);
    };
    const Index batch = Index{32} * call.host().thread_count();
    for (Index first = 0; first < n; first += batch) {
        call.report(static_cast<double>(first) / static_cast<double>(n));
        call.host().parallel_for(std::min(batch, n - first), [&](Index k) { sum_at(first + k); });
    }
}

} // namespace

std::vector<PointMass> point_masses(const Call& call) {
    std::vector<PointMass> bodies(static_cast<std::size_t>(call.input(1).size()));
    visit_real(call.input(0).dtype(), [&]<class T>(T) {
        for (Index i = 0; i < std::ssize(bodies); ++i) {
            for (Index axis = 0; axis < 3; ++axis)
                bodies[i].position[axis] = call.input(0).at<T>(3 * i + axis);
            bodies[i].mass = call.input(1).at<T>(i);
        }
    });
    return bodies;
}

std::unique_ptr<Plan> reference_tree(const Request& request) {
    const Gravity gravity{request.attribute<double>("G"), request.attribute<double>("softening")};
    // Dividing by -0 would accept every cell.
    const double theta = std::abs(request.attribute<double>("theta"));
    return visit_real(request.dtype(), [&]<class T>(T) {
        return make_plan([=](const Call& call) { sum_by_tree<T>(call, gravity, theta); });
    });
}

} // namespace quern::nbody
