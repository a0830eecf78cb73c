#pragma once

#include <filesystem>
#include <string>

namespace stand_in {

/// Builds CUDA source into a shared library with the system's compiler, or finds it built. Throws
/// std::runtime_error with the compiler's messages.
std::filesystem::path build_library(const std::string& source, const std::string& name);

} // namespace stand_in
