// For providers of dense.matmul: X = alpha·A·B + beta·X, where X holds C when the run begins.
#pragma once

#include <quern/dense/scalars.hpp>
#include <quern/request.hpp>

namespace quern::dense {

/// One matrix of the product, with transposition and broadcasting turned into strides.
struct MatrixLayout {
    Index row_stride = 0;
    Index column_stride = 0;
    /// One for each axis of MatmulLayout::batch.
    Shape batch_strides;
    bool is_conjugated = false;
};

/// A is m x k, B is k x n and X is m x n. Vectors have become matrices.
struct MatmulLayout {
    Index m = 0;
    Index n = 0;
    Index k = 0;
    /// The batch axes, merged as far as their strides allow. Empty for a single product.
    Shape batch;
    MatrixLayout a;
    MatrixLayout b;
    MatrixLayout x;

    Index batch_count() const { return element_count(batch); }
    /// Where a matrix of the batch begins, in elements from its operand's first.
    Index offset(const MatrixLayout& matrix, Index item) const {
        return offset_of(item, batch, matrix.batch_strides);
    }
    /// The same product as Xᵀ = Bᵀ·Aᵀ.
    MatmulLayout transposed() const {
        MatmulLayout other{n, m, k, batch, b, a, x};
        for (auto* matrix : {&other.a, &other.b, &other.x})
            std::swap(matrix->row_stride, matrix->column_stride);
        return other;
    }
};

/// With beta = 0, X must not be read; with alpha = 0, A and B must not be.
template <class T> struct Coefficients {
    T alpha;
    T beta;
};

template <class T> Coefficients<T> matmul_coefficients(const Call& call) {
    return {scalar_input(call, 3, T(1)),
            call.input(2).is_present() ? scalar_input(call, 4, T(1)) : T(0)};
}

namespace detail {

/// `has_rows` and `has_columns` are false for the axis that a vector lacks.
inline MatrixLayout matrix_layout(Operand operand, bool has_rows, bool has_columns,
                                  std::size_t batch_rank) {
    MatrixLayout matrix;
    auto axes = operand.rank();
    if (has_columns) matrix.column_stride = operand.stride(--axes);
    if (has_rows) matrix.row_stride = operand.stride(--axes);
    while (matrix.batch_strides.size() + axes < batch_rank) matrix.batch_strides.push_back(0);
    for (std::size_t axis = 0; axis < axes; ++axis)
        matrix.batch_strides.push_back(operand.extent(axis) == 1 ? 0 : operand.stride(axis));
    return matrix;
}

inline void merge_batch_axes(MatmulLayout& layout) {
    const MatmulLayout full = layout;
    constexpr std::array matrices{&MatmulLayout::a, &MatmulLayout::b, &MatmulLayout::x};
    layout.batch = {};
    for (const auto matrix : matrices) (layout.*matrix).batch_strides = {};
    for (std::size_t axis = 0; axis < full.batch.size(); ++axis) {
        const auto extent = full.batch[axis];
        if (extent == 1) continue;
        const auto continues = [&](auto matrix) {
            return (layout.*matrix).batch_strides[layout.batch.size() - 1] ==
                   (full.*matrix).batch_strides[axis] * extent;
        };
        if (layout.batch.empty() || !std::ranges::all_of(matrices, continues)) {
            layout.batch.push_back(1);
            for (const auto matrix : matrices) (layout.*matrix).batch_strides.push_back(0);
        }
        const auto last = layout.batch.size() - 1;
        layout.batch[last] *= extent;
        for (const auto matrix : matrices)
            (layout.*matrix).batch_strides[last] = (full.*matrix).batch_strides[axis];
    }
}

} // namespace detail

inline MatmulLayout matmul_layout(const Request& request) {
    const auto a = request.input(0);
    const auto b = request.input(1);
    const auto x = request.output(0);
    const bool has_m = a.rank() > 1;
    const bool has_n = b.rank() > 1;
    const bool transpose_a = has_m && request.attribute<bool>("transpose_a");
    const bool transpose_b = has_n && request.attribute<bool>("transpose_b");
    const std::size_t batch_rank = x.rank() - has_m - has_n;
    MatmulLayout layout{.m = has_m ? x.extent(batch_rank) : 1,
                        .n = has_n ? x.extent(x.rank() - 1) : 1,
                        .k = a.extent(a.rank() - 1 - transpose_a),
                        .batch = x.shape().first(batch_rank),
                        .a = detail::matrix_layout(a, has_m, true, batch_rank),
                        .b = detail::matrix_layout(b, true, has_n, batch_rank),
                        .x = detail::matrix_layout(x, has_m, has_n, batch_rank)};
    if (transpose_a) std::swap(layout.a.row_stride, layout.a.column_stride);
    if (transpose_b) std::swap(layout.b.row_stride, layout.b.column_stride);
    layout.a.is_conjugated = x.dtype().is_complex() && request.attribute<bool>("conjugate_a");
    layout.b.is_conjugated = x.dtype().is_complex() && request.attribute<bool>("conjugate_b");
    detail::merge_batch_axes(layout);
    return layout;
}

} // namespace quern::dense
