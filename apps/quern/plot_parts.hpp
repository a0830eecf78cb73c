// What the command's plots are drawn from. Places are in the units of the SVG picture.
#pragma once

#include "ticks.hpp"

#include <string>
#include <vector>

namespace quern::command {

/// The area that the axes enclose.
struct PlotFrame {
    static constexpr double left = 76;
    static constexpr double top = 64;
    static constexpr double width = 650;
    static constexpr double height = 330;
    static constexpr double right = left + width;
    static constexpr double bottom = top + height;
};

/// Powers of ten upwards.
struct DecadeAxis {
    int lowest = 0;
    int highest = 1;

    /// What lies outside is drawn on the edge.
    double y(double value) const;
    /// Its lines and their numbers.
    std::string drawn() const;
};

/// The text stays text, whatever it holds.
std::string svg_text(double x, double y, std::string_view anchor, std::string_view text,
                     std::string_view style = "");
std::string svg_line(double x, double y, double across, double down, std::string_view style);
std::string svg_dot(double x, double y, std::string_view colour);
/// An upright line of the grid, with its number below.
std::string drawn_tick(double x, std::string_view label);
std::string drawn_axis_names(std::string_view across, std::string_view upwards);
/// Cut at a blank, to the picture's width.
std::string one_line(const std::string& text, std::size_t most_letters = 88);

/// A line through points from left to right. Where they are denser than the picture, each half
/// pixel keeps its highest and its lowest.
class Curve {
public:
    void add(double x, double y);
    std::string drawn(std::string_view colour, double thickness) const;

private:
    struct Point {
        double x;
        double y;
    };
    struct Stretch {
        double start;
        Point low;
        Point high;
    };
    std::vector<Stretch> stretches_;
};

/// The whole file, with a heading and a line below it.
std::string svg_picture(const std::string& title, const std::string& subtitle,
                        const std::string& body, double height);

} // namespace quern::command
