#include "nbody/panel.hpp"
#include "plot_parts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace quern::command {
namespace {

constexpr auto faint_line = R"(stroke="#e4e4e4")";
constexpr auto axis_line = R"(stroke="#777")";

} // namespace

std::string Panel::drawn_across(std::string_view name, bool with_grid) const {
    auto svg = svg_text(left + width / 2, bottom() + 38, "middle", name);
    for (const auto& [value, label] : ticks_of(across, std::clamp(width / 60, 6.0, 8.0)))
        svg += (with_grid ? svg_line(x(value), top, 0, height, faint_line)
                          : svg_line(x(value), bottom(), 0, 4, axis_line)) +
               svg_text(x(value), bottom() + 18, "middle", label);
    return svg;
}

std::string Panel::drawn_upwards(std::string_view name, bool with_grid) const {
    auto svg = drawn_name_upwards(name);
    for (const auto& [value, label] : ticks_of(upwards, std::clamp(height / 60, 6.0, 8.0)))
        svg += svg_line(left, y(value), with_grid ? width : -4, 0,
                        with_grid ? faint_line : axis_line) +
               svg_text(left - 7, y(value) + 4, "end", label);
    return svg;
}

std::string Panel::drawn_name_upwards(std::string_view name) const {
    if (name.empty()) return {};
    return "<g transform=\"rotate(-90)\">" +
           svg_text(-top - height / 2, left - 58, "middle", name) + "</g>\n";
}

std::string Panel::drawn_border() const {
    return fmt::format("<path d=\"M{} {}h{}v{}h-{}z\" fill=\"none\" {}/>\n", left, top, width,
                       height, width, axis_line);
}

std::string power_of_ten_text(int power) { return power == 0 ? "1" : fmt::format("1e{}", power); }

} // namespace quern::command
