#include "canvas.hpp"

#include <quern/formats/image.hpp>

#include <algorithm>
#include <numbers>

namespace quern::command::picture {
namespace {

double distance_to_segment(Point point, Point from, Point to) {
    const Point along = to - from;
    const double reach = ((point - from) * std::conj(along)).real();
    const double share = std::clamp(reach / std::max(std::norm(along), 1e-12), 0.0, 1.0);
    return std::sqrt(std::norm(point - from - share * along));
}

} // namespace

Rectangle Rectangle::around(std::span<const Point> points, double margin) const {
    const auto stretch = [&](auto part, int least, int most) {
        const auto [low, high] = std::ranges::minmax(points, {}, part);
        const auto held = [&](double at) { return int(std::fmin(std::fmax(at, least), most)); };
        const int first = held(std::floor(part(low) - margin));
        return std::pair(first, held(std::ceil(part(high) + margin)) - first);
    };
    const auto [x, across] = stretch([](Point point) { return point.real(); }, left, right());
    const auto [y, down] = stretch([](Point point) { return point.imag(); }, top, bottom());
    return {x, y, across, down};
}

Stroke circle(Point centre, double radius) {
    constexpr int sides = 64;
    Stroke stroke;
    for (int i = 0; i <= sides; ++i)
        stroke.push_back(centre + std::polar(radius, 2 * std::numbers::pi * i / sides));
    return stroke;
}

bool encloses(std::span<const Point> polygon, Point point) {
    bool is_inside = false;
    Point from = polygon.back() - point;
    for (const auto corner : polygon) {
        const Point to = corner - point;
        if ((from.imag() > 0) != (to.imag() > 0) &&
            (from.real() * to.imag() > to.real() * from.imag()) == (to.imag() > 0))
            is_inside = !is_inside;
        from = to;
    }
    return is_inside;
}

Canvas::Canvas(int width, int height)
    : bounds_{0, 0, width, height}, pixels_(3 * bounds_.area(), 255), cover_(bounds_.area()) {}

void Canvas::paint(int x, int y, const Colour& colour, double opacity) {
    if (x < 0 || y < 0 || x >= bounds_.width || y >= bounds_.height) return;
    auto* pixel = &pixels_[3 * bounds_.index(x, y)];
    for (std::size_t i = 0; i < 3; ++i)
        pixel[i] =
            static_cast<std::uint8_t>(std::lrint(pixel[i] + opacity * (colour[i] - pixel[i])));
}

void Canvas::fill(const Rectangle& area, const Colour& colour) {
    area.for_each([&](int x, int y) { paint(x, y, colour); });
}

void Canvas::draw(std::span<const Stroke> strokes, const Pen& pen,
                  const std::optional<Rectangle>& within) {
    const double reach = pen.width / 2 + 0.5;
    std::vector<std::pair<int, int>> touched;
    const auto cover_segment = [&](Point from, Point to) {
        within.value_or(bounds_).around(std::array{from, to}, reach).for_each([&](int x, int y) {
            const double depth = reach - distance_to_segment(pixel_centre(x, y), from, to);
            if (!(depth > 0.01)) return;
            auto& cover = cover_[bounds_.index(x, y)];
            if (cover == 0) touched.emplace_back(x, y);
            cover = std::max(cover, static_cast<std::uint8_t>(255 * std::min(depth, 1.0)));
        });
    };
    for (const auto& stroke : strokes)
        for (std::size_t i = 1; i < stroke.size(); ++i) cover_segment(stroke[i - 1], stroke[i]);
    for (const auto& [x, y] : touched) {
        const auto index = bounds_.index(x, y);
        const bool is_light = pixels_[3 * index + 1] > 140;
        paint(x, y, is_light ? pen.on_light.value_or(pen.colour) : pen.colour,
              pen.opacity * std::exchange(cover_[index], 0) / 255);
    }
}

void Canvas::frame(const Rectangle& area, const Colour& colour) {
    const auto outer = area.grown(1);
    for (const int y : {outer.top, area.bottom()}) fill({outer.left, y, outer.width, 1}, colour);
    for (const int x : {outer.left, area.right()}) fill({x, outer.top, 1, outer.height}, colour);
}

void Canvas::write(const std::filesystem::path& path, const Device& host) const {
    formats::write_image(path,
                         Tensor::borrow(pixels_.data(), {bounds_.height, bounds_.width, 3}, host));
}

} // namespace quern::command::picture
