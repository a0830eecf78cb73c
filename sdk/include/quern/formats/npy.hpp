// NumPy's .npy files.
#pragma once

#include <quern/formats/read_options.hpp>
#include <quern/tensor.hpp>

#include <filesystem>

namespace quern::formats {

/// Reads versions 1 to 3, in any byte order. A file in Fortran order gives a column-major tensor on
/// the host.
Tensor read_npy(const std::filesystem::path& path, const ReadOptions& options = {});

/// Writes in C order. NumPy has no bf16, which is therefore written as f32.
void write_npy(const std::filesystem::path& path, const Tensor& tensor,
               const Control& control = {});

} // namespace quern::formats
