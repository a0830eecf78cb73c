#pragma once

#include <span>
#include <string>

namespace quern::detail {

/// The helper process's work: loads the plugins that a Question's arguments name, tries them, shuts
/// them down, and returns the encoded Answer.
std::string examine(std::span<const std::string> arguments);

} // namespace quern::detail
