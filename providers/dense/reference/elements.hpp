// The elements of a matrix product, in the widest type of their kind.
#pragma once

#include <quern/float16.hpp>

namespace quern::dense {

template <class T> struct NativeElements {
    using Stored = T;
    /// What alpha and beta are rounded to, and sums are at least taken in.
    using Scalar = T;
    using Wide = std::conditional_t<is_complex_v<T>, std::complex<double>, double>;

    Wide widen(T value) const { return value; }
    T round(Wide value) const { return convert<T>(value); }
};

struct Float16Elements {
    using Stored = std::uint16_t;
    using Scalar = float;
    using Wide = double;

    DType dtype;

    Wide widen(Stored bits) const { return from_float16(bits, dtype); }
    Stored round(Wide value) const { return to_float16(value, dtype); }
};

template <class Function> auto visit_elements(DType dtype, const Function& function) {
    if (is_float16(dtype)) return function(Float16Elements{dtype});
    return visit_inexact(dtype, [&]<class T>(T) { return function(NativeElements<T>{}); });
}

} // namespace quern::dense
