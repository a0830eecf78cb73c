#pragma once

#include <quern/runtime.hpp>
#include <quern/tensor.hpp>

namespace quern::nbody::integrators {

/// A row-major tensor of a known type that copies like a vector. On `cpu` its address is at hand.
template <class T> class Array {
public:
    Array() = default;
    /// With unspecified values.
    Array(const Shape& shape, const Device& device)
        : tensor_(Tensor::empty(shape, dtype_of<T>, device)), size_(tensor_.size()),
          data_(device.is_host() ? tensor_.data<T>() : nullptr) {}
    /// A converted copy.
    Array(const Tensor& source, const Device& device) : Array(source.shape(), device) {
        tensor_.copy_from(source.astype(dtype_of<T>));
    }
    Array(const Array& other) { *this = other; }
    Array(Array&&) noexcept = default;
    ~Array() = default;

    /// Into its own memory, where the shapes agree.
    Array& operator=(const Array& other) {
        if (this == &other) return *this;
        if (!other.is_defined()) return *this = Array();
        if (!is_defined() || tensor_.shape() != other.tensor_.shape())
            *this = Array(other.tensor_.shape(), other.tensor_.device());
        if (data_)
            std::copy_n(other.data_, size_, data_);
        else
            tensor_.copy_from(other.tensor_);
        return *this;
    }
    Array& operator=(Array&&) noexcept = default;

    bool is_defined() const { return tensor_.is_defined(); }
    Index size() const { return size_; }
    const Tensor& tensor() const { return tensor_; }
    /// Null unless it is on `cpu`.
    T* data() { return data_; }
    const T* data() const { return data_; }

private:
    Tensor tensor_;
    Index size_ = 0;
    T* data_ = nullptr;
};

} // namespace quern::nbody::integrators
