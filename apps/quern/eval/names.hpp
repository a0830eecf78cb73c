// What the names in an expression mean.
#pragma once

#include "eval/object.hpp"
#include "eval/syntax.hpp"

#include <map>

namespace quern::command::eval {

using Inputs = std::map<std::string, Object>;

/// For a name such as `pi` or `np.linalg.norm`, what follows `np.`. Empty for anything else, such
/// as an array's attribute.
std::string library_name(const Node& node, const Inputs& inputs);

/// A constant or a data type. Throws if there is none of this name.
Object constant_named(const std::string& name, Place place, const Inputs& inputs);

} // namespace quern::command::eval
