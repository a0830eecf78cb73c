#pragma once

#include <filesystem>

namespace quern::formats {

bool has_extension(const std::filesystem::path& path, std::string_view lower_case_extension);

/// The separator of the kind of table that the extension names. Throws if it names none.
char separator_for(const std::filesystem::path& path);

} // namespace quern::formats
