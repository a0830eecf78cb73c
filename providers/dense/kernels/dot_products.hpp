// Kernels that make each element of X on its own.
#pragma once

#include "dense/kernels/product.hpp"

namespace quern::dense::kernels {

/// One of all the elements of a batch, counted in row-major order.
struct BatchElement {
    template <class T>
    BatchElement(const Destination<T>& to, const Int& position)
        : column(position % to.columns()), row(position / to.columns() % to.rows()),
          item(position / to.columns() / to.rows()), exists(item < to.x.extent(0)) {}

    Int column;
    Int row;
    Int item;
    Expr<bool> exists;
};

/// `tiling.depth` neighbouring threads take turns along k. The grid's axis 0 covers the batch too.
template <class T> ProductKernel<T> dot_products(const Tiling& tiling, const ProductForm& form) {
    using Value = ValueOf<T>;
    const auto body = [=](const In<T, 3>& a, const In<T, 3>& b, const Destination<T>& to) {
        const int team = tiling.depth;
        const auto member = local_id() & (team - 1);
        const BatchElement at(to, global_id() / team);
        Var<Value> sum;
        when(at.exists, [&] {
            loop({to.k_begin() + member, to.k_end(), team, 8}, [&](const Int& k) {
                sum = plus_product(sum, as_formed(a(at.item, k, at.row), form.a),
                                   as_formed(b(at.item, k, at.column), form.b));
            });
        });
        const auto is_first = at.exists && member == 0;
        if (team > 1) {
            const Shared<Value> sums(group_size());
            sums[local_id()] = sum;
            barrier();
            when(is_first,
                 [&] { loop({1, team}, [&](const Int& i) { sum += sums[local_id() + i]; }); });
        }
        when(is_first, [&] { to.store(at.item, at.row, at.column, sum); });
    };
    return product_kernel<T>("matmul_dots", {.group = {tiling.threads()}}, form, body);
}

template <class T> using SliceSumKernel = ProductKernel<T, In<ValueOf<T>, 3>>;

/// Finishes a sliced product. Its A is the partial sums, and its k their number for each element.
template <class T> SliceSumKernel<T> sum_of_slices() {
    using Partial = In<ValueOf<T>, 3>;
    const auto body = [](const Partial& partial, const Partial&, const Destination<T>& to) {
        const BatchElement at(to, global_id());
        when(at.exists, [&] {
            Var<ValueOf<T>> sum;
            loop({.end = to.inner, .unroll = 8}, [&](const Int& slice) {
                sum += partial(at.item * to.inner + slice, at.row, at.column);
            });
            to.store(at.item, at.row, at.column, sum);
        });
    };
    return product_kernel<T, Partial>("matmul_slices", {}, {}, body);
}

} // namespace quern::dense::kernels
