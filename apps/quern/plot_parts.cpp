#include "plot_parts.hpp"
#include "markup.hpp"
#include "text_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace quern::command {
namespace {

constexpr auto grid_style = R"(stroke="#ddd")";

double y_of_power(const DecadeAxis& axis, double power) {
    const double share = (axis.highest - power) / (axis.highest - axis.lowest);
    return PlotFrame::top + PlotFrame::height * std::clamp(share, 0.0, 1.0);
}

} // namespace

double DecadeAxis::y(double value) const { return y_of_power(*this, std::log10(value)); }

std::string DecadeAxis::drawn() const {
    std::string svg;
    const auto powers = std::max(std::lround(tick_spacing(highest - lowest, 12)), 1L);
    for (int power = lowest; power <= highest; ++power) {
        if (power % powers != 0) continue;
        const double at = y_of_power(*this, power);
        svg +=
            svg_line(PlotFrame::left, at, PlotFrame::width, 0, grid_style) +
            svg_text(PlotFrame::left - 8, at + 4, "end", power == 0 ? "1" : message("1e{}", power));
    }
    return svg;
}

std::string svg_text(double x, double y, std::string_view anchor, std::string_view text,
                     std::string_view style) {
    return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\"{}{}>{}</text>\n", x, y,
                       anchor, style.empty() ? "" : " ", style, html_escaped(printable(text)));
}

std::string svg_line(double x, double y, double across, double down, std::string_view style) {
    return fmt::format("<path d=\"M{:.1f} {:.1f}l{:.4g} {:.4g}\" {}/>\n", x, y, across, down,
                       style);
}

std::string svg_dot(double x, double y, std::string_view colour) {
    return fmt::format("<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"3.5\" fill=\"{}\"/>\n", x, y,
                       colour);
}

std::string drawn_tick(double x, std::string_view label) {
    return svg_line(x, PlotFrame::top, 0, PlotFrame::height, grid_style) +
           svg_text(x, PlotFrame::bottom + 18, "middle", label);
}

std::string drawn_axis_names(std::string_view across, std::string_view upwards) {
    return svg_text(PlotFrame::left + PlotFrame::width / 2, PlotFrame::bottom + 38, "middle",
                    across) +
           "<g transform=\"rotate(-90)\">" +
           svg_text(-PlotFrame::top - PlotFrame::height / 2, 20, "middle", upwards) + "</g>\n";
}

std::string one_line(const std::string& text, std::size_t most_letters) {
    if (text.size() <= most_letters) return text;
    return text.substr(0, std::min(text.rfind(' ', most_letters), most_letters)) + " …";
}

void Curve::add(double x, double y) {
    if (stretches_.empty() || x > stretches_.back().start + 0.5)
        stretches_.push_back({x, {x, y}, {x, y}});
    auto& last = stretches_.back();
    if (y < last.low.y) last.low = {x, y};
    if (y >= last.high.y) last.high = {x, y};
}

std::string Curve::drawn(std::string_view colour, double thickness) const {
    std::string listed;
    for (const auto& [start, low, high] : stretches_)
        for (const auto& point : low.x <= high.x ? std::array{low, high} : std::array{high, low})
            listed += fmt::format("{:.1f},{:.1f} ", point.x, point.y);
    return fmt::format("<polyline points=\"{}\" fill=\"none\" stroke=\"{}\" stroke-width=\"{}\" "
                       "stroke-linejoin=\"round\"/>\n",
                       listed, colour, thickness);
}

std::string svg_picture(const std::string& title, const std::string& subtitle,
                        const std::string& body, double height) {
    return fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 {}" role="img" )"
                       R"(font-family="sans-serif" font-size="13" fill="#222">
<rect width="100%" height="100%" fill="white"/>
{}{}{}</svg>
)",
                       height,
                       svg_text(PlotFrame::left, 26, "start", one_line(title, 68),
                                R"(font-size="16" font-weight="bold")"),
                       svg_text(PlotFrame::left, 46, "start", one_line(subtitle, 100)), body);
}

} // namespace quern::command
