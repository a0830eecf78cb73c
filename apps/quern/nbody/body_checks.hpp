// What is looked at before bodies are integrated.
#pragma once

#include <quern/formats/bodies.hpp>

namespace quern::command::gravity {

/// Throws if a mass, or the square of a length or a speed, is outside the range of the type.
void require_in_range(const formats::BodiesFile& file, const nbody::Gravity& gravity, DType dtype);

/// Names two unsoftened bodies that are at one point, if there are any.
std::optional<std::string> coincidence_warning(const formats::BodiesFile& file,
                                               const nbody::Gravity& gravity);

} // namespace quern::command::gravity
