// Checkpoints: the saved state of a simulation of any domain, in one file.
#pragma once

#include <quern/formats/read_options.hpp>
#include <quern/saved_state.hpp>

#include <filesystem>

namespace quern::formats {

/// Every number keeps its bits. Tensors may be on any device and in any layout, and pass through
/// the host a few MiB at a time. An earlier file stays as it was until the new one is whole and on
/// the disk. A control that has been asked to stop stops this too, so give another one after
/// Ctrl-C.
void write_checkpoint(const std::filesystem::path& path, const SavedState& state,
                      const Control& control = {});

/// Holds the whole file against its checksums before it takes memory for a tensor. The tensors go
/// to `options.device`, but for those of a type that it lacks, which stay on the host. The owner
/// checks `kind` and `version`. A StreamedTensor comes back as one, which holds the file open and
/// reads from it on demand, also after a later checkpoint has taken the file's name.
SavedState read_checkpoint(const std::filesystem::path& path, const ReadOptions& options = {});

} // namespace quern::formats
