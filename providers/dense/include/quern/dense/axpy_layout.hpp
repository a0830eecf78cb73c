// For providers of dense.axpy.
#pragma once

#include <quern/request.hpp>

namespace quern::dense {

/// x and y under as few axes as their strides allow, but at least one. The first axis is the one
/// along which y's elements lie closest.
struct AxpyLayout {
    Shape shape;
    Shape x_strides;
    Shape y_strides;

    void add_axis(Index extent, Index x_stride, Index y_stride) {
        shape.push_back(extent);
        x_strides.push_back(x_stride);
        y_strides.push_back(y_stride);
    }
};

inline AxpyLayout axpy_layout(const Request& request) {
    const auto x = request.input(0);
    const auto y = request.output(0);
    std::vector<std::size_t> order;
    for (std::size_t axis = 0; axis < y.rank(); ++axis)
        if (y.extent(axis) != 1) order.push_back(axis);
    std::ranges::sort(order, {}, [&](auto axis) { return std::abs(y.stride(axis)); });

    AxpyLayout layout;
    auto& [shape, x_strides, y_strides] = layout;
    for (const auto axis : order) {
        const auto last = shape.size() - 1;
        if (!shape.empty() && x.stride(axis) == x_strides[last] * shape[last] &&
            y.stride(axis) == y_strides[last] * shape[last])
            shape[last] *= y.extent(axis);
        else
            layout.add_axis(y.extent(axis), x.stride(axis), y.stride(axis));
    }
    if (shape.empty()) layout.add_axis(1, 1, 1);
    return layout;
}

} // namespace quern::dense
