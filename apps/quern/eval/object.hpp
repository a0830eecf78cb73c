// What a part of an expression stands for.
#pragma once

#include "eval/syntax.hpp"

#include <quern/tensor.hpp>

namespace quern::command::eval {

__extension__ using Integer = __int128;
using Complex = std::complex<double>;

struct None {};
struct Object;

struct Sequence {
    std::vector<Object> items;
    bool is_list = false;
};

struct Object {
    template <class T> bool is() const { return std::holds_alternative<T>(value); }
    template <class T> const T& as() const { return std::get<T>(value); }
    template <class T> T& as() { return std::get<T>(value); }

    /// As in Python, a bool is an integer, and an integer is real.
    bool is_integer() const { return is<bool>() || is<Integer>(); }
    bool is_real() const { return is_integer() || is<double>(); }
    bool is_number() const { return is_real() || is<Complex>(); }
    Integer integer() const { return is<bool>() ? Integer{as<bool>()} : as<Integer>(); }
    double real() const { return is<double>() ? as<double>() : static_cast<double>(integer()); }
    Complex complex() const { return is<Complex>() ? as<Complex>() : Complex(real()); }

    std::variant<None, Ellipsis, bool, Integer, double, Complex, std::string, DType, Slice,
                 Sequence, Tensor>
        value;
    Place place{};
};

/// Such as "a string" or "an array of f32 and shape 3 x 4".
std::string kind_text(const Object& object);
/// The only element of an array, as a Python number.
Object number_in(const Tensor& tensor);
Object tuple_of(const Shape& shape);
Object tuple_of(std::vector<Tensor> tensors);

/// By NumPy's name or quern's: float32 or f32.
std::optional<DType> dtype_named(std::string_view name);
/// Also by NumPy's code, which counts bytes: 'i8' is int64.
std::optional<DType> dtype_quoted(std::string_view text);
std::vector<std::string> dtype_names();

} // namespace quern::command::eval
