// Chooses the one type to which a job's inputs are converted.
#pragma once

#include <quern/formats/array.hpp>
#include <quern/operation.hpp>

#include <optional>

namespace quern::command {

/// `precision` if given; else that of the typed inputs, by NumPy's promotion; else f64. It is
/// complex if any input is, and is widened where the operation needs that, but never narrowed.
DType job_dtype(const Operation& operation, const std::vector<formats::ArrayFile>& inputs,
                std::optional<DType> precision, bool needs_complex);

/// Converts a host tensor. Throws if a value leaves the type's range, or an integer would change.
Tensor converted(const Tensor& values, DType dtype, const std::string& source);

} // namespace quern::command
