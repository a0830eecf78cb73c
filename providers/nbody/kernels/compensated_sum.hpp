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

    /// Adds `term(0)` to `term(count - 1)`. A GPU's thread waits for memory once a batch.
    template <class Term> void add_each(const Int& count, const Term& term) {
        const int batch = target_device().kind == DeviceKind::gpu ? 16 : 1;
        loop({0, count, batch, 1}, [&](const Int& start) {
            std::vector terms{term(start)};
            for (int k = 1; k < batch; ++k)
                terms.push_back(select(start + k < count, term(min(start + k, count - 1)), 0));
            add(sum(make_line(terms)));
        });
    }

    Var<V> value;
    /// What `value` has too much.
    Var<V> excess;
};

} // namespace quern::nbody::kernels
