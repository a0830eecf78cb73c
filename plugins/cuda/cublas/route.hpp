#pragma once

#include <quern/dense/gemm_layout.hpp>

namespace quern::cuda {

/// How a product reaches cuBLAS. A matrix that it cannot take as it lies (no axis of unit stride,
/// running backwards, or conjugated but not transposed) goes through a row-major copy.
struct Route {
    /// The fewest copied elements that will do. No extent is 0.
    static Route shortest(const dense::MatmulLayout& given, bool must_copy_x);

    /// The layout with the copies in place of their originals.
    dense::MatmulLayout staged;
    /// The elements in the copies of A, B and X; 0 where there is none.
    std::array<Index, 3> copied{};
    dense::GemmLayout gemm;

    Index copied_elements() const { return copied[0] + copied[1] + copied[2]; }
};

} // namespace quern::cuda
