#pragma once

#include "portable/dense/tilings.hpp"

#include <quern/kernel.hpp>

namespace quern::portable {

/// A product as the kernels see it: turned so that X runs along its rows, and in runs that each
/// cover the longest axis of the batch.
class BatchWalk {
public:
    /// A as (item, k, row), B as (item, k, column), and X as (item, row, column).
    using Views = std::array<kernel::detail::Argument, 3>;

    explicit BatchWalk(const Request& request) : layout_(dense::matmul_layout(request)) {
        is_turned_ = is_turned(layout_);
        if (is_turned_) layout_ = layout_.transposed();
        if (layout_.batch.empty()) {
            layout_.batch = {1};
            for (auto* matrix : {&layout_.a, &layout_.b, &layout_.x}) matrix->batch_strides = {0};
        }
        outer_ = layout_.batch;
        axis_ = static_cast<std::size_t>(std::ranges::max_element(outer_) - outer_.begin());
        outer_[axis_] = 1;
    }

    const dense::MatmulLayout& layout() const { return layout_; }
    Index runs() const { return element_count(outer_); }
    /// The products in one run.
    Index count() const { return layout_.batch[axis_]; }

    Views views(const Call& call, Index run) const {
        const auto& [m, n, k, batch, a, b, x] = layout_;
        const auto view = [&](Operand operand, const dense::MatrixLayout& matrix, Index rows,
                              Index columns, bool swaps) {
            // An empty factor may have no memory.
            if (rows == 0) return kernel::view(call.output(0), {count(), 0, columns}, {0, 0, 0});
            Shape strides{matrix.batch_strides[axis_], matrix.row_stride, matrix.column_stride};
            if (swaps) std::swap(strides[1], strides[2]);
            auto result = kernel::view(operand, {count(), rows, columns}, strides);
            result.byte_offset +=
                offset_of(run, outer_, matrix.batch_strides) * operand.dtype().size();
            return result;
        };
        return {view(call.input(is_turned_ ? 1 : 0), a, k, m, true),
                view(call.input(is_turned_ ? 0 : 1), b, k, n, false),
                view(call.output(0), x, m, n, false)};
    }

private:
    static bool is_turned(const dense::MatmulLayout& layout) {
        return layout.m > 1 && layout.n > 1 && !runs_along_rows(layout.x, layout.m, layout.n);
    }

    dense::MatmulLayout layout_;
    bool is_turned_;
    Shape outer_;
    std::size_t axis_;
};

/// Whether each matrix of the batch is made of whole lines, given that the first one is aligned.
inline bool has_lines(const dense::MatrixLayout& matrix, Index rows, Index columns, Index width) {
    const auto is_whole = [&](Index count) { return count % width == 0; };
    const auto runs = [&](Index length, Index step, Index across) {
        return step == 1 && is_whole(length) && is_whole(across);
    };
    return std::ranges::all_of(matrix.batch_strides, is_whole) &&
           (runs_along_rows(matrix, rows, columns)
                ? runs(columns, matrix.column_stride, matrix.row_stride)
                : runs(rows, matrix.row_stride, matrix.column_stride));
}

} // namespace quern::portable
