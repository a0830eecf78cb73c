#pragma once

#include <array>
#include <span>
#include <string_view>

namespace quern::formats::cases {

/// The names and the contents of the files in sdk/cases. CMake writes its definition.
std::span<const std::array<std::string_view, 2>> built_in_texts();

} // namespace quern::formats::cases
