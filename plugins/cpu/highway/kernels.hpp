// The inner loops, which are compiled once for each instruction set, and the data they work on.
#pragma once

#include "cpu/simd/instruction_set.hpp"

#include <cstddef>

namespace quern::highway {

using simd::InstructionSet;

/// One number for each body of a group: a cache line, and the widest vector.
template <class T> struct alignas(64) Line {
    static constexpr std::size_t width = 64 / sizeof(T);
    T of[width];
};

template <class T> struct BodyGroup {
    Line<T> position[3];
    Line<T> mass;
};

/// A run of bodies, and their sums: for each group, a Line for each component. The last group is
/// filled up with massless bodies.
template <class T> struct Block {
    const BodyGroup<T>* groups;
    std::size_t count;
    Line<T>* sums;
};

template <class T> struct BodyRanges {
    T lowest[3];
    T highest[3];
    T heaviest;
    /// Of the masses other than zero.
    T lightest;
};

/// Sums of m·d/r³ (three components) or of m/r (one).
template <class T> struct SumKernels {
    /// Adds what each pair of a body of `rows` and one of `columns` does to both, divided by
    /// `pair_factor`. They may be the same block. Distances must be below 16 and masses at most 1.
    /// A body too close to another for this kernel gets a sum that is not finite.
    void (*add_pairs)(const Block<T>& rows, const Block<T>& columns, T softening_squared);
    /// The same, and an eighth faster, as if every mass were 1: the filling's too. May be null.
    void (*add_unit_pairs)(const Block<T>& rows, const Block<T>& columns, T softening_squared);
    double pair_factor;
    /// The sum for one body, for any data that the contract allows. Several times slower.
    void (*sum_exactly)(const BodyGroup<T>* groups, std::size_t count, std::size_t body,
                        T softening_squared, T* sum);
};

/// Up to `Capacity` bodies or points, with a row for each of their numbers.
template <class T, std::size_t Capacity> struct alignas(64) Table {
    static constexpr std::size_t capacity = Capacity;
    /// The three rows of the position come first.
    static constexpr std::size_t velocity_row = 3;
    static constexpr std::size_t mass_row = 6;
    /// Kernels read this far past the last entry, where massless copies of the first must be.
    static constexpr std::size_t filling = Line<T>::width;

    T rows[7][Capacity + filling];
    std::size_t count;
};

template <class T> using PointTable = Table<T, 128>;
/// It fills most of a first-level cache.
template <class T> using SourceTable = Table<T, 4096 / sizeof(T)>;

/// Rows for m/r; for m·d/r³; or for that and its derivative in time.
template <class T> struct alignas(64) PointSums {
    T rows[6][PointTable<T>::capacity];
};

/// Adds what the sources do at each point, for any data that the contract allows. A point's sum
/// does not depend on the other points.
template <class T>
using PointKernel = void (*)(const PointTable<T>& points, const SourceTable<T>& sources,
                             T softening_squared, PointSums<T>& sums);

template <class T> struct Kernels {
    SumKernels<T> accelerations;
    SumKernels<T> potentials;
    PointKernel<T> point_potentials;
    PointKernel<T> field;
    PointKernel<T> jerks;
    /// Copies adjacent vectors to three rows of a Table. It may leave the last few, and returns how
    /// many it took.
    std::size_t (*split_axes)(const T* vectors, std::size_t count, T* x, T* y, T* z);
    BodyRanges<T> (*measure)(const BodyGroup<T>* groups, std::size_t group_count);
    void (*rescale)(BodyGroup<T>* groups, std::size_t group_count, T length_factor, T mass_factor);
    /// y += alpha·x over `count` adjacent numbers.
    void (*axpy)(T alpha, const T* x, T* y, std::size_t count);
    /// The same where the numbers are the parts of complex ones.
    void (*complex_axpy)(T real, T imaginary, const T* x, T* y, std::size_t count);
};

template <class T> Kernels<T> kernels_for(InstructionSet set);

} // namespace quern::highway
