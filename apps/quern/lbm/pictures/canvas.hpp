// Pixels to draw on, with smooth edges. Places are in pixels from the top left corner.
#pragma once

#include "colour_maps.hpp"

#include <quern/device.hpp>

#include <complex>
#include <filesystem>
#include <optional>
#include <vector>

namespace quern::command::picture {

/// The real part runs to the right, and the imaginary part downwards.
using Point = std::complex<double>;
using Stroke = std::vector<Point>;

inline constexpr Colour paper{255, 255, 255};
inline constexpr Colour ink{34, 34, 34};

struct Pen {
    Colour colour = ink;
    double width = 1;
    double opacity = 1;
    /// Takes the place of `colour` on a light ground.
    std::optional<Colour> on_light{};
};

struct Rectangle {
    int left = 0;
    int top = 0;
    int width = 0;
    int height = 0;

    int right() const { return left + width; }
    int bottom() const { return top + height; }
    Point corner() const { return Point(left, top); }
    Point centre() const { return corner() + 0.5 * Point(width, height); }
    std::size_t area() const { return static_cast<std::size_t>(width) * height; }
    bool holds(Point point) const {
        return point.real() >= left && point.real() <= right() && point.imag() >= top &&
               point.imag() <= bottom();
    }
    Rectangle grown(int by) const { return {left - by, top - by, width + 2 * by, height + 2 * by}; }
    /// The pixels that it shares with the box around some points and a margin.
    Rectangle around(std::span<const Point> points, double margin = 0) const;

    /// Calls `visit(x, y)` for each pixel, row by row.
    template <class Visit> void for_each(const Visit& visit) const {
        for (int y = top; y < bottom(); ++y)
            for (int x = left; x < right(); ++x) visit(x, y);
    }
    /// Of a pixel among its own, row by row.
    std::size_t index(int x, int y) const {
        return static_cast<std::size_t>(y - top) * width + (x - left);
    }
};

inline Point pixel_centre(int x, int y) { return {x + 0.5, y + 0.5}; }
Stroke circle(Point centre, double radius);
bool encloses(std::span<const Point> polygon, Point point);

/// What falls outside it is left out.
class Canvas {
public:
    Canvas(int width, int height);

    const Rectangle& bounds() const { return bounds_; }
    void paint(int x, int y, const Colour& colour, double opacity = 1);
    void fill(const Rectangle& area, const Colour& colour);
    /// With round ends. Where the strokes overlap they are no darker.
    void draw(std::span<const Stroke> strokes, const Pen& pen,
              const std::optional<Rectangle>& within = {});
    void draw(const Stroke& stroke, const Pen& pen) { draw({&stroke, 1}, pen); }
    /// A line of one pixel around the area.
    void frame(const Rectangle& area, const Colour& colour);

    void write(const std::filesystem::path& path, const Device& host) const;

private:
    Rectangle bounds_;
    std::vector<std::uint8_t> pixels_;
    /// All 0 between calls of `draw`.
    std::vector<std::uint8_t> cover_;
};

} // namespace quern::command::picture
