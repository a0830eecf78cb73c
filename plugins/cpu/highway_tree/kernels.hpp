// The inner loops, which are compiled once for each instruction set, and the data they work on.
#pragma once

#include "cpu/simd/instruction_set.hpp"

#include <cstddef>
#include <cstdint>

namespace quern::highway_tree {

template <class T> struct Body {
    T position[3];
    T mass;
};

/// A run of bodies in the tree's order.
struct Node {
    std::uint32_t first = 0;
    std::uint32_t count = 0;
    /// The first of its two halves, which are neighbours. 0 for a leaf.
    std::uint32_t halves = 0;
};

template <class T> struct Cell {
    Node node;
    /// The square of twice the distance beyond which it may be taken. Negative if it is exact from
    /// everywhere: it has no mass, or its bodies are at one point.
    T reach;
    /// The centre of mass.
    T position[3];
    T mass;
    /// -3 times the second moments per unit mass: xx, yy, zz, xy, xz, yz.
    T spread[6];
    /// Half the sum of the first three.
    T half_trace;
};

/// Neighbouring bodies that walk the tree together, one in each lane, and their sums.
template <class T> struct alignas(64) Group {
    static constexpr std::size_t capacity = 64;

    /// Filled up to a whole vector of the widest kind.
    T position[3][capacity];
    /// Of m·d/r³, or in the first row of m/r.
    T sums[3][capacity];
    std::size_t count;
    T softening_squared;
};

/// A kernel reads so many valid entries past the end of its list.
inline constexpr std::size_t look_ahead = 2;

template <class T> struct Kernels {
    void (*add_cells)(Group<T>& group, const Cell<T>* const* cells, std::size_t count);
    void (*add_bodies)(Group<T>& group, const Body<T>* const* bodies, std::size_t count);
    /// The list is the group's own bodies, and none acts on itself.
    void (*add_own)(Group<T>& group, const Body<T>* const* bodies, std::size_t count);
};

template <class T> Kernels<T> kernels_for(simd::InstructionSet set, bool sums_potentials);

} // namespace quern::highway_tree
