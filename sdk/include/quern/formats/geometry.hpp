// The forms of bodies, from files. Numbers are as the file has them: `Body::scale` gives the unit.
#pragma once

#include <quern/control.hpp>
#include <quern/lbm/geometry.hpp>

#include <filesystem>

namespace quern::formats {

/// ASCII or binary.
lbm::Mesh read_stl(const std::filesystem::path& path, const Control& control = {});

/// Coordinates in Selig's or Lednicer's order. The chord becomes 1.
lbm::Outline read_aerofoil(const std::filesystem::path& path);

/// Any picture that `read_image` takes. What is dark is inside, and what is transparent is not.
lbm::Mask read_mask(const std::filesystem::path& path, bool is_inverted = false);

} // namespace quern::formats
