// The order of paths in their tree: first by size, from the largest down, and then along a Morton
// curve. The curve runs through the ranks of the coordinates in a sorted sample, so no cluster and
// no outlier can crowd its cells.
#pragma once

#include "nbody/kernels/paths.hpp"

namespace quern::nbody::kernels {

/// A sample has a row for each number of a path but the last, with displacements for its end.
inline constexpr int sample_rows = 7;
inline constexpr int rank_bits = 19;

/// Runs over the sample's columns. Each takes one of a run of `spacing` bodies.
template <class T> auto sample_paths() {
    return Kernel("sample_paths", [](const In<T, 2>& before, const In<T, 2>& after,
                                     const In<T, 1>& reaches, const In<T, 1>& masses,
                                     const Int& spacing, const Out<T, 2>& sample) {
        const Int column = global_id();
        when(column < sample.extent(1), [&] {
            const auto scrambled = (cast<std::uint32_t>(column) * 0x9e3779b9U) >> 8;
            const Int i = column * spacing + cast<index_type>(scrambled) % spacing;
            const auto path = Paths<T>{before, after, reaches, masses}[i];
            for (int row = 0; row < sample_rows; ++row)
                sample(row, column) = select(
                    takes_part(path), row < end_lane ? path[row] : path[row] - path[row - end_lane],
                    std::numeric_limits<T>::infinity());
        });
    });
}

/// How many numbers of a sorted row are below the value.
template <class T> Int rank_in(const In<T, 1>& row, const Expr<T>& value) {
    Var<Int> low = 0;
    Var<Int> high = row.extent(0);
    loop_while([&] { return low < high; },
               [&] {
                   const Int middle = (low + high) / 2;
                   const auto is_below = row(middle) < value;
                   low = select(is_below, middle + 1, low);
                   high = select(is_below, high, middle);
               });
    return low;
}

/// Puts two zeros before each of the low 21 bits.
inline Expr<std::uint64_t> spaced_by_three(const Expr<std::uint64_t>& number) {
    Var<std::uint64_t> bits = number;
    for (int run = 16; run > 0; run /= 2) {
        std::uint64_t kept = 0;
        for (int bit = 0; bit < 21; ++bit)
            kept |= std::uint64_t{1} << (bit / run * run * 3 + bit % run);
        bits = (bits | (bits << (2 * run))) & kept;
    }
    return bits;
}

/// Runs over the bodies. The sample's rows are sorted, and shorter than 2^rank_bits.
template <class T> auto make_path_keys() {
    return Kernel("make_path_keys", [](const In<T, 2>& before, const In<T, 2>& after,
                                       const In<T, 1>& reaches, const In<T, 1>& masses,
                                       const In<T, 2>& sample, const Out<std::int64_t>& keys) {
        const Int i = global_id();
        when(i < keys.size(), [&] {
            const auto path = Paths<T>{before, after, reaches, masses}[i];
            const Int valid = rank_in<T>(sample[0], std::numeric_limits<T>::infinity());
            const auto quartile = [&](int row, int k) -> Expr<T> {
                return sample(row, valid * k / 4);
            };
            // Sizes leave out the common drift.
            Var<T> size = path[reach_lane];
            Var<T> usual = quartile(reach_lane, 2) + std::numeric_limits<T>::min();
            for (int axis = 0; axis < 3; ++axis) {
                const int row = end_lane + axis;
                size += fabs(path[row] - path[axis] - quartile(row, 2)) / 2;
                usual += (quartile(row, 3) - quartile(row, 1)) / 4 +
                         (quartile(axis, 3) - quartile(axis, 1)) * 1e-12;
            }
            const Expr<T> smallness = clamp(ceil(30 - log2(size / usual) / 2), 0, 30);
            Var<std::uint64_t> key = cast<std::uint64_t>(2 * smallness + 1 - path[has_mass_lane]);
            key = key << (3 * rank_bits);
            // To tell apart what is closer than a usual size would only slice a thin disc.
            for (int axis = 0; axis < 3; ++axis) {
                const Expr<T> rounded = floor(path[axis] / usual) * usual;
                const Int rank =
                    rank_in<T>(sample[axis], select(isfinite(rounded), rounded, path[axis]));
                key = key | (spaced_by_three(cast<std::uint64_t>(rank)) << axis);
            }
            keys[i] = select(takes_part(path), cast<std::int64_t>(key),
                             std::numeric_limits<std::int64_t>::max());
        });
    });
}

} // namespace quern::nbody::kernels
