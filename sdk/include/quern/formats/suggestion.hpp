#pragma once

#include <string>
#include <vector>

namespace quern::formats {

/// " Did you mean 'name'?" if one of the names is near the word, else nothing.
std::string suggestion(const std::string& word, const std::vector<std::string>& names);

} // namespace quern::formats
