// The neighbouring bodies that a group of threads takes through the tree together.
#pragma once

#include "nbody/kernels/tree/terms.hpp"

namespace quern::nbody::kernels::tree {

/// A flock lies in rows, and each thread holds a line of each. Rows that it does not reach cost
/// nothing.
struct FlockShape {
    int threads = 1;
    int lanes = 1;
    int rows = 1;

    int row_size() const { return threads * lanes; }
    int size() const { return row_size() * rows; }
};

template <class T> class Flock {
public:
    Flock(const FlockShape& shape, int components, const In<T>& bodies, const Line<int>& range,
          const Expr<T>& softening)
        : first(range[0]), end(range[1]), shape_(shape), components_(components), bodies_(bodies),
          softening_(softening), store_(Index{shape.rows} * (3 + components) * shape.lanes) {
        for_each_row(shape.rows, [&](const Int& row) {
            std::array<std::vector<Expr<T>>, 3> columns;
            for (int lane = 0; lane < shape.lanes; ++lane) {
                const auto body = body_at(bodies, min(first + place(row, lane), end - 1));
                for (int axis = 0; axis < 3; ++axis) columns[axis].push_back(body[axis]);
            }
            for (int axis = 0; axis < 3; ++axis) slot(row, axis) = make_line(columns[axis]);
            for (int c = 0; c < components; ++c) slot(row, 3 + c) = splat<T>(0, shape.lanes);
        });
    }

    void take_cell(const StoredCell<T>& cell, bool takes_care) const {
        const auto centre = cell.line(0);
        const auto a = cell.line(1);
        const auto b = cell.line(2);
        const Symmetric<T> q{a[2], a[3], b[0], b[1], b[2], b[3]};
        update_rows([&](const Int& row, Sums<T>& sums) {
            const auto way = way_to(centre, row);
            if (!takes_care)
                return sums.add_cell(a[0], a[1], q, Separation<T>::quick(way, softening_));
            const auto lost = cell.line(3);
            const auto exact = each_axis([&](int axis) { return way[axis] + lost[axis]; });
            sums.add_cell(a[0], a[1], q, Separation<T>::careful(exact, softening_, 1));
        });
    }

    /// Without care, none of them is at a target's point.
    void take_bodies(const Int& from, const Int& to, bool takes_care) const {
        update_rows([&](const Int& row, Sums<T>& sums) {
            std::vector<Expr<T>> places;
            places.reserve(shape_.lanes);
            for (int lane = 0; lane < shape_.lanes; ++lane)
                places.push_back(cast<T>(place(row, lane)));
            loop({from, to}, [&](const Int& j) {
                const auto body = body_at(bodies_, j);
                const auto way = way_to(body, row);
                if (!takes_care) return sums.add_quick_body(body[mass_lane], way, softening_);
                const auto is_other = min(fabs(make_line(places) - cast<T>(j - first)), 1);
                sums.add_body(body[mass_lane], Separation<T>::careful(way, softening_, is_other));
            });
        });
    }

    /// Calls `take(sorted body, component, sum)`.
    template <class Take> void hand_out(const Take& take) const {
        for_each_row(shape_.rows, [&](const Int& row) {
            for (int lane = 0; lane < shape_.lanes; ++lane) {
                const Int i = first + place(row, lane);
                when(i < end, [&] {
                    for (int c = 0; c < components_; ++c) take(i, c, slot(row, 3 + c)[lane]);
                });
            }
        });
    }

    const Int first;
    const Int end;

private:
    Int place(const Int& row, int lane) const {
        return row * shape_.row_size() + lane * shape_.threads + local_id();
    }
    /// A row has a slot for each coordinate, and then one for each sum.
    Cell<T, true> slot(const Int& row, int k) const {
        return store_.line((row * (3 + components_) + k) * shape_.lanes, shape_.lanes);
    }
    Points<T> way_to(const Line<T>& source, const Int& row) const {
        return each_axis([&](int axis) { return source[axis] - slot(row, axis); });
    }

    /// A GPU keeps the rows in registers only if their indices are constants.
    template <class Body> void for_each_row(const Int& count, const Body& body) const {
        if (shape_.threads == 1) return loop(count, body);
        body(0);
        for (int row = 1; row < shape_.rows; ++row) when(row < count, [&] { body(row); });
    }

    template <class Update> void update_rows(const Update& update) const {
        for_each_row((end - first + shape_.row_size() - 1) / shape_.row_size(),
                     [&](const Int& row) {
                         std::vector<Line<T>> before;
                         before.reserve(components_);
                         for (int c = 0; c < components_; ++c) before.push_back(slot(row, 3 + c));
                         Sums<T> sums(before);
                         update(row, sums);
                         for (int c = 0; c < components_; ++c) slot(row, 3 + c) = sums[c];
                     });
    }

    FlockShape shape_;
    int components_;
    In<T> bodies_;
    Expr<T> softening_;
    Array<T> store_;
};

} // namespace quern::nbody::kernels::tree
