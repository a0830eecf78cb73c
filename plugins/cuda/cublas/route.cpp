#include "cuda/cublas/route.hpp"

namespace quern::cuda {
namespace {

/// Makes the matrix row-major and returns its elements. What is broadcast stays so.
Index compact(dense::MatrixLayout& matrix, Index rows, Index columns, const Shape& batch) {
    matrix = {.row_stride = columns, .column_stride = 1, .batch_strides = matrix.batch_strides};
    Index elements = rows * columns;
    for (auto axis = batch.size(); axis-- > 0;) {
        if (matrix.batch_strides[axis] == 0) continue;
        matrix.batch_strides[axis] = elements;
        elements *= batch[axis];
    }
    return elements;
}

std::optional<Route> route_copying(const dense::MatmulLayout& given, bool a, bool b, bool x) {
    Route route{given};
    auto& staged = route.staged;
    if (a) route.copied[0] = compact(staged.a, given.m, given.k, given.batch);
    if (b) route.copied[1] = compact(staged.b, given.k, given.n, given.batch);
    if (x) route.copied[2] = compact(staged.x, given.m, given.n, given.batch);
    for (const auto* matrix : {&staged.a, &staged.b, &staged.x})
        if (std::ranges::any_of(matrix->batch_strides, [](Index stride) { return stride < 0; }))
            return std::nullopt;
    const auto gemm = dense::gemm_layout(staged);
    if (!gemm || gemm->conjugates_without_transposing()) return std::nullopt;
    route.gemm = *gemm;
    return route;
}

} // namespace

Route Route::shortest(const dense::MatmulLayout& given, bool must_copy_x) {
    std::optional<Route> best;
    for (const bool a : {false, true})
        for (const bool b : {false, true})
            for (const bool x : {must_copy_x, true})
                if (const auto route = route_copying(given, a, b, x);
                    route && (!best || route->copied_elements() < best->copied_elements()))
                    best = route;
    if (!best) throw InternalError("row-major matrices do not fit a GEMM");
    return *best;
}

} // namespace quern::cuda
