#pragma once

#include "support/kernel_device.hpp"

#include <quern/kernel.hpp>

#include <numeric>

namespace quern::kernel::testing {

using Catch::Contains;
using quern::testing::KernelDevice;

template <class T> Tensor on(const Device& device, const std::vector<T>& values) {
    return Tensor::from(values, {std::ssize(values)}, device);
}

template <class T> std::vector<T> counting(std::size_t count, T first = 0) {
    std::vector<T> values(count);
    std::iota(values.begin(), values.end(), first);
    return values;
}

/// Runs `function` on each element, in a kernel. It returns a std::vector of Expr<Result>, and so
/// gives one row of results for each element.
template <class Result, class T, class Function>
std::vector<Result> rows_of(const Device& device, const std::vector<T>& values, Index width,
                            Function function) {
    const auto y = Tensor::empty({std::ssize(values), width}, dtype_of<Result>, device);
    const Kernel kernel{"rows", [=](const In<T>& in, const Out<Result, 2>& out) {
                            const auto i = global_id();
                            when(i < in.size(), [&] {
                                for (int column = 0; const auto& result : function(in[i]))
                                    out(i, column++) = result;
                            });
                        }};
    kernel.over(std::ssize(values))(on(device, values), y);
    return y.template to_vector<Result>();
}

} // namespace quern::kernel::testing
