#pragma once

#include "dense/kernels/product.hpp"

namespace quern::dense::kernels {

template <class T> using FlatAxpy = Kernel<void(In<Line<T>>, InOut<Line<T>>, Expr<T>, In<T>)>;

template <class T> FlatAxpy<T> flat_axpy() {
    return {"axpy", [](const In<Line<T>>& x, const InOut<Line<T>>& y, const Expr<T>& alpha,
                       const In<T>& on_device) {
                const auto scale = Coefficient<T>{alpha, on_device}.get();
                const auto i = global_id();
                when(i < y.size(), [&] { y[i] += scale * x[i]; });
            }};
}

template <class T>
using StridedAxpy = Kernel<void(In<T, QUERN_MAX_RANK>, InOut<T, QUERN_MAX_RANK>, Expr<T>, In<T>)>;

/// Only the first `rank` axes have more than one element. Threads run fastest along the first.
template <class T> StridedAxpy<T> strided_axpy(int rank) {
    const auto body = [rank](const In<T, QUERN_MAX_RANK>& x, const InOut<T, QUERN_MAX_RANK>& y,
                             const Expr<T>& alpha, const In<T>& on_device) {
        const auto scale = Coefficient<T>{alpha, on_device}.get();
        std::vector<Int> indices;
        Var<Int> rest = global_id();
        for (int axis = 0; axis + 1 < rank; ++axis) {
            indices.push_back(rest % y.extent(axis));
            rest /= y.extent(axis);
        }
        indices.push_back(rest);
        while (indices.size() < QUERN_MAX_RANK) indices.emplace_back(0);
        when(rest < y.extent(rank - 1), [&] {
            [&]<std::size_t... Axis>(std::index_sequence<Axis...>) {
                y(indices[Axis]...) += scale * x(indices[Axis]...);
            }(std::make_index_sequence<QUERN_MAX_RANK>());
        });
    };
    return {"strided_axpy", body};
}

} // namespace quern::dense::kernels
