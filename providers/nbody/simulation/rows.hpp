// Tensors read as rows of vectors.
#pragma once

#include "nbody/vectors.hpp"

#include <quern/runtime.hpp>

namespace quern::nbody::simulation {

/// Row-major elements of f32 or f64 in host memory, as doubles.
inline void copy_rows(const void* elements, DType dtype, std::vector<Vector>& rows) {
    if (dtype == f64) {
        std::copy_n(static_cast<const Vector*>(elements), rows.size(), rows.begin());
        return;
    }
    for (const auto* next = static_cast<const float*>(elements); auto& row : rows) {
        row = {next[0], next[1], next[2]};
        next += 3;
    }
}

/// An n x 3 tensor of f32 or f64 on the host. One that is there already is not copied.
class Rows {
public:
    explicit Rows(const Tensor& tensor)
        : held_(tensor.device().is_host()
                    ? tensor.contiguous()
                    : tensor.to_device(tensor.device().runtime().host()).contiguous()),
          elements_(held_.bytes()), is_double_(held_.dtype() == f64) {}

    Index count() const { return held_.shape()[0]; }
    Vector operator[](Index i) const { return is_double_ ? row<double>(i) : row<float>(i); }
    void copy_to(std::vector<Vector>& rows) const {
        rows.resize(count());
        copy_rows(elements_, held_.dtype(), rows);
    }

private:
    template <class T> Vector row(Index i) const {
        const auto* first = static_cast<const T*>(elements_) + 3 * i;
        return {first[0], first[1], first[2]};
    }

    Tensor held_;
    const void* elements_;
    bool is_double_;
};

inline Tensor tensor_of(const std::vector<Vector>& rows, const Device& device) {
    return Tensor::from_host(rows.data(), {std::ssize(rows), 3}, f64, device);
}

} // namespace quern::nbody::simulation
