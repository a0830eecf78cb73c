#pragma once

#include <quern/tensor.hpp>

namespace quern {

/// An input of an operation: a tensor, a number, a sparse matrix, a list, or nothing.
class Value {
public:
    /// A sparse matrix or a list.
    struct Compound;

    /// An optional input that is left out.
    Value() = default;
    Value(Tensor tensor) : tensor_(std::move(tensor)) {
        if (tensor_.is_defined()) kind_ = OperandKind::tensor;
    }
    Value(double number) : kind_(OperandKind::tensor), number_(number) {}
    Value(std::complex<double> number) : kind_(OperandKind::tensor), number_(number) {}

    static Value sparse(std::string format, DType dtype, const Shape& shape,
                        std::vector<Value> components);
    static Value list(std::vector<Value> items);

    OperandKind kind() const { return kind_; }
    /// Undefined unless the value is a tensor.
    const Tensor& tensor() const { return tensor_; }
    const std::complex<double>& number() const { return number_; }
    const Compound* compound() const { return compound_.get(); }

private:
    OperandKind kind_ = OperandKind::absent;
    std::complex<double> number_;
    std::shared_ptr<const Compound> compound_;
    Tensor tensor_;
};

struct Value::Compound {
    std::string format;
    DType dtype;
    Shape shape;
    std::vector<Value> parts;
};

/// A function's list of values, from braces or a vector. It owns nothing.
struct Values : std::span<const Value> {
    Values(std::initializer_list<Value> values) : span(values.begin(), values.size()) {}
    Values(const std::vector<Value>& values) : span(values) {}
};

} // namespace quern
