#pragma once

#include "font.hpp"

namespace quern::command::picture {

struct Symbol {
    enum class Form : std::uint8_t { patch, band, ring, cross };

    Form form = Form::patch;
    Colour colour = ink;

    /// Only a ring has a radius of its own.
    void draw(Canvas& canvas, Point centre, double radius = 7) const;
};

/// Symbols with their meanings, in as many lines as they need.
class Legend {
public:
    explicit Legend(int width) : width_(width) {}

    void add(const Symbol& symbol, std::string_view text);
    int height() const { return static_cast<int>(next_.imag()) + line_height; }
    void draw(Canvas& canvas, Point corner) const;

private:
    static constexpr int line_height = 28;

    struct Entry {
        Symbol symbol;
        std::string text;
        Point place;
    };

    int width_;
    Point next_{};
    std::vector<Entry> entries_;
};

} // namespace quern::command::picture
