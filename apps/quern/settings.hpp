#pragma once

#include "arguments.hpp"

#include <quern/operation.hpp>

namespace quern::command {

Flag set_flag();

/// What `--set NAME=VALUE` says about an operation.
struct Settings {
    Attributes attributes;
    /// By the input's position.
    std::map<std::size_t, std::complex<double>> scalars;

    bool has_complex_scalar() const;
};

Settings parse_settings(const Arguments& arguments, const Operation& operation);

/// The positions of the inputs that are arrays.
std::vector<std::size_t> array_inputs(const Operation& operation);
/// Throws, and says what the operation takes, unless it takes so many arrays.
void require_array_count(const Operation& operation, std::size_t count);
/// Such as "dense.axpy takes x y, gives sum, and has the settings alpha".
std::string signature(const Operation& operation);

/// The type of an input with Role::other, such as indices, as the conformance cases have it.
std::optional<DType> own_dtype(const Operation& operation, std::size_t input, DType dtype);

/// The types of the arrays and the scalars, in the operation's order, up to the first input that
/// is left out.
std::vector<TensorType> input_types(const Operation& operation,
                                    const std::vector<TensorType>& arrays,
                                    const Settings& settings);

} // namespace quern::command
