// For providers of dense.matmul that call a BLAS.
#pragma once

#include <quern/dense/matmul_layout.hpp>

#include <optional>

namespace quern::dense {

struct GemmFactor {
    /// Which input of the call it is.
    std::size_t input = 0;
    bool is_transposed = false;
    bool is_conjugated = false;
    Index leading_dimension = 1;
};

/// The product as the arguments of a column-major GEMM. For a row-major X the factors have changed
/// places. `sizes` has the extents and the batch offsets of `a` and `b` as they stand here.
struct GemmLayout {
    MatmulLayout sizes;
    GemmFactor a;
    GemmFactor b;
    Index x_leading_dimension = 1;

    /// The largest extent or leading dimension, to hold against a library's integer type.
    Index largest_integer() const {
        return std::max({sizes.m, sizes.n, sizes.k, a.leading_dimension, b.leading_dimension,
                         x_leading_dimension});
    }
    /// Standard BLAS conjugates only what it also transposes.
    bool conjugates_without_transposing() const {
        return (a.is_conjugated && !a.is_transposed) || (b.is_conjugated && !b.is_transposed);
    }
};

namespace detail {

inline std::optional<Index> leading_dimension(Index rows, Index columns, Index row_stride,
                                              Index column_stride) {
    const Index least = std::max<Index>(rows, 1);
    if (rows == 0 || columns == 0) return least;
    if (rows > 1 && row_stride != 1) return std::nullopt;
    if (columns == 1) return least;
    return column_stride >= least ? std::optional(column_stride) : std::nullopt;
}

inline std::optional<GemmFactor> gemm_factor(std::size_t input, Index rows, Index columns,
                                             const MatrixLayout& matrix) {
    const auto [down, across] = std::pair(matrix.row_stride, matrix.column_stride);
    const auto plain = leading_dimension(rows, columns, down, across);
    const auto turned = leading_dimension(columns, rows, across, down);
    if (turned && (matrix.is_conjugated || !plain))
        return GemmFactor{input, true, matrix.is_conjugated, *turned};
    if (plain) return GemmFactor{input, false, matrix.is_conjugated, *plain};
    return std::nullopt;
}

} // namespace detail

/// Empty if a matrix has no axis of unit stride, or runs backwards.
inline std::optional<GemmLayout> gemm_layout(const MatmulLayout& layout) {
    for (const bool swapped : {false, true}) {
        const auto sizes = swapped ? layout.transposed() : layout;
        const auto x =
            detail::leading_dimension(sizes.m, sizes.n, sizes.x.row_stride, sizes.x.column_stride);
        const auto a = detail::gemm_factor(swapped ? 1 : 0, sizes.m, sizes.k, sizes.a);
        const auto b = detail::gemm_factor(swapped ? 0 : 1, sizes.k, sizes.n, sizes.b);
        if (x && a && b) return GemmLayout{sizes, *a, *b, *x};
    }
    return std::nullopt;
}

inline std::optional<GemmLayout> gemm_layout(const Request& request) {
    return gemm_layout(matmul_layout(request));
}

} // namespace quern::dense
