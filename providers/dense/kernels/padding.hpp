#pragma once

#include "dense/kernels/product.hpp"

namespace quern::dense::kernels {

template <class T> using PadKernel = Kernel<void(In<T, 3>, Out<T, 3>)>;

/// Copies a batch of matrices into a row-major one whose rows are filled up to whole lines with
/// zeros. The grid is (lines of a matrix, 1, batch).
template <class T> PadKernel<T> pad_rows() {
    const auto body = [](const In<T, 3>& source, const Out<T, 3>& padded) {
        constexpr int width = line_bytes / kernel::detail::Stored<T>::dtype.size();
        const auto item = group_id(2);
        const auto lines = padded.extent(2) / width;
        const auto row = global_id() / lines;
        const auto first = global_id() % lines * width;
        when(row < padded.extent(1), [&] {
            const auto last = source.extent(2) - 1;
            std::vector<Expr<ValueOf<T>>> values;
            values.reserve(width);
            for (int lane = 0; lane < width; ++lane)
                values.push_back(
                    select(first + lane <= last, source(item, row, min(first + lane, last)), 0));
            padded.with_unit_stride().line({item, row, first}, width) =
                make_line<ValueOf<T>>(values);
        });
    };
    return {"matmul_pad", body};
}

} // namespace quern::dense::kernels
