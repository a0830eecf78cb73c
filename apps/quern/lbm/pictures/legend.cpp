#include "legend.hpp"

namespace quern::command::picture {
namespace {

constexpr double symbol_room = 26;

} // namespace

void Symbol::draw(Canvas& canvas, Point centre, double radius) const {
    if (form == Form::patch || form == Form::band) {
        const int height = form == Form::patch ? 16 : 6;
        return canvas.fill({int(centre.real()) - 8, int(centre.imag()) - height / 2, 16, height},
                           colour);
    }
    const auto strokes = form == Form::ring
                             ? std::vector<Stroke>{circle(centre, radius)}
                             : std::vector<Stroke>{{centre - Point(5, 5), centre + Point(5, 5)},
                                                   {centre - Point(5, -5), centre + Point(5, -5)}};
    canvas.draw(strokes, {paper, 4.6, 0.85});
    canvas.draw(strokes, {colour, 2.4});
}

void Legend::add(const Symbol& symbol, std::string_view text) {
    constexpr double size = Lettering{}.size;
    auto shown = shortened(text, size, width_ - symbol_room);
    const double width = symbol_room + text_width(shown, size);
    if (next_.real() > 0 && next_.real() + width > width_) next_ = {0, next_.imag() + line_height};
    entries_.push_back({symbol, std::move(shown), next_});
    next_ += width + 30;
}

void Legend::draw(Canvas& canvas, Point corner) const {
    for (const auto& [symbol, text, place] : entries_) {
        symbol.draw(canvas, corner + place + Point(8, 10));
        draw_text(canvas, corner + place + Point(symbol_room, 16), text);
    }
}

} // namespace quern::command::picture
