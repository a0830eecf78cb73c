#include "nbody/density_plot.hpp"
#include "colour_maps.hpp"
#include "nbody/panel.hpp"
#include "plot_parts.hpp"

#include <fmt/format.h>

#include <numeric>

namespace quern::command {
namespace {

constexpr int density_shades = 48;

std::string shade_colour(int shade) {
    const auto [red, green, blue] = magnitude_colour(shade / (density_shades - 1.0));
    return fmt::format("#{:02x}{:02x}{:02x}", std::lround(red), std::lround(green),
                       std::lround(blue));
}

/// The logarithm of each cell's density.
std::vector<double> density_powers(const DensityMap& map, bool by_mass) {
    const double unit = std::log10(by_mass ? map.mass : 1) - 2 * std::log10(map.cell_width());
    std::vector<double> powers;
    for (const double count : map.smoothed()) powers.push_back(std::log10(count) + unit);
    return powers;
}

/// From the densest cell down to the thinnest twentieth of those that hold anything.
AxisRange range_of_powers(const std::vector<std::vector<double>>& maps) {
    std::vector<double> held;
    for (const auto& powers : maps)
        std::ranges::copy_if(powers, std::back_inserter(held),
                             [](double power) { return std::isfinite(power); });
    if (held.empty()) return {};
    std::ranges::sort(held);
    return {std::clamp(held[held.size() / 20], held.back() - 5, held.back() - 2), held.back()};
}

/// One path for each shade, with a stroke for each run of cells in a row.
std::string drawn_cells(const std::vector<double>& powers, const AxisRange& range,
                        const Panel& panel) {
    constexpr int side = DensityMap::side;
    const auto shade_at = [&](int row, int column) {
        const double share = range.share(powers[(side - 1 - row) * side + column]);
        return static_cast<int>(std::clamp(share * density_shades, 0.0, density_shades - 1.0));
    };
    std::array<std::string, density_shades> paths;
    for (int row = 0; row < side; ++row)
        for (int first = 0, end = 0; first < side; first = end) {
            const int shade = shade_at(row, first);
            while (end < side && shade_at(row, end) == shade) ++end;
            paths[shade] += fmt::format("M{} {}h{}", first, row, end - first);
        }
    auto svg = fmt::format("<g transform=\"translate({} {}) scale({}) translate(0 .5)\" "
                           "shape-rendering=\"crispEdges\">\n"
                           "<rect y=\"-.5\" width=\"{}\" height=\"{}\" fill=\"{}\"/>\n",
                           panel.left, panel.top, panel.width / side, side, side, shade_colour(0));
    for (int shade = 1; shade < density_shades; ++shade)
        if (!paths[shade].empty())
            svg +=
                fmt::format("<path d=\"{}\" stroke=\"{}\"/>\n", paths[shade], shade_colour(shade));
    return svg + "</g>\n";
}

/// Where they are so few that the shades alone would say more than is known.
std::string drawn_few_bodies(const DensityMap& map, const Panel& panel) {
    constexpr int side = DensityMap::side;
    if (std::reduce(map.counts.begin(), map.counts.end(), 0.0) > 1200) return {};
    std::string dots;
    for (int row = 0; row < side; ++row)
        for (int column = 0; column < side; ++column)
            if (map.counts[row * side + column] > 0)
                dots += fmt::format("M{:.1f} {:.1f}h.1",
                                    panel.left + (column + 0.5) * panel.width / side,
                                    panel.bottom() - (row + 0.5) * panel.height / side);
    return message(
        "<path d=\"{}\" stroke=\"white\" stroke-width=\"1.6\" stroke-linecap=\"round\"/>\n", dots);
}

std::string drawn_colour_bar(const AxisRange& range, std::string_view name) {
    const Panel bar{PlotFrame::left + 133, 426, 384, 12, range};
    const double width = bar.width / density_shades;
    std::string svg;
    for (int shade = 0; shade < density_shades; ++shade)
        svg += svg_line(bar.left + shade * width, bar.top + 6, width, 0,
                        message(R"(stroke="{}" stroke-width="12" shape-rendering="crispEdges")",
                                shade_colour(shade)));
    for (auto power = static_cast<int>(std::ceil(range.low)); power <= range.high; ++power)
        svg += svg_line(bar.x(power), bar.bottom(), 0, 4, R"(stroke="#777")") +
               svg_text(bar.x(power), bar.bottom() + 18, "middle", power_of_ten_text(power));
    return svg + bar.drawn_border() +
           svg_text(bar.left + bar.width / 2, bar.bottom() + 36, "middle", name);
}

} // namespace

std::string drawn_density(std::span<const DensityMap> maps, const nbody::Units& units) {
    // By mass, a heavy body or a halo would hide the light ones.
    const bool by_mass = maps.front().mass > 0 && maps.back().mass > 0;
    std::vector<std::vector<double>> powers;
    powers.reserve(maps.size());
    for (const auto& map : maps) powers.push_back(density_powers(map, by_mass));
    const auto range = range_of_powers(powers);

    std::string svg;
    for (std::size_t i = 0; i < maps.size(); ++i) {
        const auto& map = maps[i];
        const auto span = [&](std::size_t axis) {
            return AxisRange{map.centre[axis] - map.half_width, map.centre[axis] + map.half_width};
        };
        const double shift = maps.size() == 1 ? 180 : 360 * static_cast<double>(i);
        const Panel panel{PlotFrame::left + shift, 82, 290, 290, span(0), span(1)};
        svg += drawn_cells(powers[i], range, panel) + drawn_few_bodies(map, panel) +
               svg_text(panel.left + panel.width / 2, panel.top - 8, "middle",
                        fmt::format("time {:.9g} {}", map.time, units.time.name)) +
               panel.drawn_across(units.length.label(map.plane.axis_name(0)), false) +
               panel.drawn_upwards(i == 0 ? units.length.label(map.plane.axis_name(1)) : "", false);
    }
    const auto area = units.is_physical() ? units.length.name + "²" : "unit area";
    const auto tilt = maps.front().plane.tilt();
    const auto amount = !by_mass ? "bodies" : units.is_physical() ? units.mass.name : "mass";
    return svg + drawn_colour_bar(range, message("{} per {}{}", amount, area,
                                                 tilt.empty() ? "" : ", on a plane " + tilt));
}

} // namespace quern::command
