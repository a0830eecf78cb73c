#pragma once

#include <quern/formats/expression.hpp>

namespace quern::command::eval {

using formats::expression::fail;
using formats::expression::is_name;
using formats::expression::Node;
using formats::expression::parse;
using formats::expression::Place;
using formats::expression::PlacedError;
using formats::expression::placing_errors;
using formats::expression::pointing_at;
using formats::expression::Token;

} // namespace quern::command::eval
