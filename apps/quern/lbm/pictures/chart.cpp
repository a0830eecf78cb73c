#include "chart.hpp"

namespace quern::command::picture {
namespace {

constexpr Colour axis_colour{90, 90, 90};
constexpr int tick_length = 6;
constexpr double label_size = Lettering{}.size;

std::string with_true_minus(std::string number) {
    if (const auto at = number.find("e-0"); at != std::string::npos) number.erase(at + 2, 1);
    if (number == "-0") return "0";
    return number.starts_with('-') ? "−" + number.substr(1) : number;
}

/// Of the labels, all have an exponent or none.
std::vector<Tick> uniform_ticks(const AxisRange& range, int parts) {
    auto ticks = ticks_of(range, parts);
    const bool has_tiny = std::ranges::any_of(
        ticks, [](const Tick& tick) { return tick.label.find("e-") != std::string::npos; });
    for (auto& [value, label] : ticks) {
        if (has_tiny && std::abs(value) >= 0.99999e-4) label = fmt::format("{:g}e-4", value * 1e4);
        label = with_true_minus(label);
    }
    return ticks;
}

/// As many as leave room for their labels, which lie along the axis or across it.
std::vector<Tick> spaced_ticks(const AxisRange& range, int length, bool lie_along) {
    for (int parts = std::clamp(length / (lie_along ? 60 : 30), 3, 12);; --parts) {
        auto ticks = uniform_ticks(range, parts);
        double widest = label_size;
        for (const auto& tick : ticks)
            if (lie_along) widest = std::max(widest, text_width(tick.label, label_size));
        if (ticks.size() < 2 || parts == 1 ||
            length * (range.share(ticks[1].value) - range.share(ticks[0].value)) >= widest + 14)
            return ticks;
    }
}

/// A tick at an end of the axis continues the frame.
int tick_offset(double share, int length) {
    return static_cast<int>(std::lround(share * (length + 1))) - 1;
}

void draw_bottom_axis(Canvas& canvas, const Rectangle& area, int gap, const AxisRange& range,
                      const std::string& name) {
    const int top = area.bottom() + gap;
    for (const auto& [value, label] : spaced_ticks(range, area.width, true)) {
        const int x = area.left + tick_offset(range.share(value), area.width);
        canvas.fill({x, top, 1, tick_length}, axis_colour);
        draw_text(canvas, Point(x, top + 24), label, {.anchor = Anchor::middle});
    }
    draw_text(canvas, Point(area.centre().real(), top + 47), name, {13, Anchor::middle});
}

void draw_left_axis(Canvas& canvas, const Rectangle& area, int gap, const AxisRange& range,
                    const std::string& name) {
    const int right = area.left - gap;
    double widest = 0;
    for (const auto& [value, label] : spaced_ticks(range, area.height, false)) {
        const int y = area.bottom() - 1 - tick_offset(range.share(value), area.height);
        canvas.fill({right - tick_length, y, tick_length, 1}, axis_colour);
        draw_text(canvas, Point(right - 12, y + 7), label, {.anchor = Anchor::end});
        widest = std::max(widest, text_width(label, label_size));
    }
    draw_text(canvas, {std::max(right - 28 - widest, 15.0), area.centre().imag()}, name,
              {.size = 13, .anchor = Anchor::middle, .runs_upwards = true});
}

/// `outwards` is -1 for the left end, and 1 for the right.
void draw_bar_tip(Canvas& canvas, const Rectangle& bar, int outwards, const Colour& colour) {
    const Point base = bar.centre() + outwards * bar.width / 2.0;
    const Point half(0, bar.height / 2.0 + 0.5);
    const Stroke tip{base - half, base + 1.0 * outwards * bar.height, base + half};
    canvas.bounds().around(tip).for_each([&](int x, int y) {
        if (encloses(tip, pixel_centre(x, y))) canvas.paint(x, y, colour);
    });
    canvas.draw(tip, {axis_colour});
}

} // namespace

void draw_heading(Canvas& canvas, std::string_view name, std::string_view subject,
                  std::span<const std::string> details) {
    constexpr double size = 18;
    const double width = canvas.bounds().width - room::left_axis - 12;
    const auto ending = message(": {}", subject);
    draw_text(canvas, {room::left_axis, 38},
              shortened(name, size, width - text_width(ending, size)) + ending, {size});
    draw_text(canvas, {room::left_axis, 64}, shortened(join(details, ",  "), label_size, width),
              {.colour = {70, 70, 70}});
}

void draw_axes(Canvas& canvas, const Section& section, int gap) {
    canvas.frame(section.area, axis_colour);
    draw_bottom_axis(canvas, section.area, gap, section.range(section.across),
                     axis_name(section.across) + " (m)");
    draw_left_axis(canvas, section.area, gap, section.range(section.upwards),
                   axis_name(section.upwards) + " (m)");
}

void draw_colour_bar(Canvas& canvas, const Rectangle& bar, const ColourScale& scale,
                     const std::string& name) {
    bar.for_each(
        [&](int x, int y) { canvas.paint(x, y, scale.map((x - bar.left + 0.5) / bar.width)); });
    canvas.frame(bar, axis_colour);
    const bool goes_below = scale.range.share(scale.found.low) < -0.01;
    const bool goes_above = scale.range.share(scale.found.high) > 1.01;
    if (goes_below) draw_bar_tip(canvas, bar, -1, scale.map(0));
    if (goes_above) draw_bar_tip(canvas, bar, 1, scale.map(1));
    const auto extremes =
        message(",  from {} to {}", number_text(scale.found.low), number_text(scale.found.high));
    draw_bottom_axis(canvas, bar, 0, scale.range,
                     goes_below || goes_above ? name + extremes : name);
}

std::string cells_text(const lbm::Domain& domain) {
    return join(std::span(domain.cells).first(domain.dimensions), " × ") + " cells";
}

std::string number_text(double value) {
    const bool is_whole = std::abs(value) >= 999.5 && std::abs(value) < 1e7;
    return with_true_minus(is_whole ? fmt::format("{:.0f}", value) : fmt::format("{:.4g}", value));
}

} // namespace quern::command::picture
