// The readers, for a file that is already open: a pipe cannot be opened twice.
#pragma once

#include "input_file.hpp"

#include <quern/formats/table.hpp>
#include <quern/tensor.hpp>

namespace quern::formats {

/// By its content, or else by its name.
bool is_npy(const InputFile& file);
/// Into host memory.
Tensor npy_from(const InputFile& file, const ReadOptions& options);

Table table_from(const InputFile& file, const Control& control, const NoteCallback& note);

} // namespace quern::formats
