// What stands around a section: the heading, the axes and the colour bar.
#pragma once

#include "font.hpp"
#include "section.hpp"

namespace quern::command::picture {

/// In pixels.
namespace room {
inline constexpr int heading = 84;
inline constexpr int left_axis = 104;
inline constexpr int bottom_axis = 62;
inline constexpr int right_edge = 44;
inline constexpr int colour_bar = 84;
/// For the heading, between the left axis and the right edge.
inline constexpr int least_width = 700;
} // namespace room

struct ColourScale {
    AxisRange range{};
    Colour (*map)(double share) = magnitude_colour;
    /// Of the values, which may go beyond `range`.
    AxisRange found{};

    Colour operator()(double value) const { return map(range.share(value)); }
};

/// The name is cut short before the subject is.
void draw_heading(Canvas& canvas, std::string_view name, std::string_view subject,
                  std::span<const std::string> details);
/// They stand off by `gap` pixels.
void draw_axes(Canvas& canvas, const Section& section, int gap = 0);
/// An end is pointed where values go beyond it.
void draw_colour_bar(Canvas& canvas, const Rectangle& bar, const ColourScale& scale,
                     const std::string& name);

/// Such as "440 × 82 cells".
std::string cells_text(const lbm::Domain& domain);
/// With four digits at most, and no exponent unless it is very large or small.
std::string number_text(double value);

} // namespace quern::command::picture
