// The GELU activation of Hendrycks and Gimpel, written once for every device.
#pragma once

#include <quern/kernel.hpp>

namespace samples {

using namespace quern::kernel;

template <class T> Line<T> gelu(const Line<T>& x) {
    const double scale = std::sqrt(0.5); // Plain C++ runs once, while the kernel is traced.
    return x * (erf(x * scale) + 1) / 2;
}

inline const Kernel gelu_array("gelu", [](const In<Line<float>>& x, const Out<Line<float>>& y) {
    const auto i = global_id();
    when(i < x.size(), [&] { y[i] = gelu(x[i]); });
});

} // namespace samples
