#pragma once

#include <quern/kernel.hpp>

namespace quern::nbody::kernels {

using namespace kernel;

/// Kahan's sum, whose error does not grow with the number of terms. V is an Expr or a Line.
template <class V> struct CompensatedSum {
    explicit CompensatedSum(const V& zero) : value(zero), excess(zero) {}

    void add(const V& term) {
        const V step = term - excess;
        const V next = value + step;
        excess = (next - value) - step;
        value = next;
    }

    Var<V> value;
    /// What `value` has too much.
    Var<V> excess;
};

} // namespace quern::nbody::kernels
