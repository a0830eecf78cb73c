// Lettering by strokes of a pen: ASCII and a few signs. Accents are left off, and any other
// character is shown as a box.
#pragma once

#include "canvas.hpp"

namespace quern::command::picture {

enum class Anchor : std::uint8_t { start, middle, end };

struct Lettering {
    /// The height of a capital, in pixels.
    double size = 12;
    Anchor anchor = Anchor::start;
    Colour colour = ink;
    bool runs_upwards = false;
    /// A pale edge, to be read on any ground.
    bool has_halo = false;
};

double text_width(std::string_view text, double size);
/// Ends with an ellipsis if it would be wider.
std::string shortened(std::string_view text, double size, double width);
/// `place` is on the base line.
void draw_text(Canvas& canvas, Point place, std::string_view text, const Lettering& style = {});

} // namespace quern::command::picture
