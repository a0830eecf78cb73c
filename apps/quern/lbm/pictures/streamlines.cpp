#include "streamlines.hpp"

#include <deque>
#include <unordered_map>

namespace quern::command::picture {
namespace {

/// In pixels.
constexpr double tracing_step = 2;

class StreamlineTracer {
public:
    StreamlineTracer(const Rectangle& area, const SliceValues& values)
        : area_(area), values_(values),
          spacing_(std::clamp(std::min(area.width, area.height) / 9.0, 16.0, 52.0)),
          slowest_(1e-4 * values.extremes().high), clearances_(area.area(), 255) {}

    std::vector<Stroke> lines() {
        std::vector<Stroke> found;
        for (const auto seed : seeds()) {
            if (clearance(seed) < spacing_) continue;
            auto line = line_through(seed);
            if (static_cast<double>(line.size()) * tracing_step < 1.5 * spacing_) continue;
            keep_clear_of(line);
            found.push_back(std::move(line));
        }
        return found;
    }

private:
    /// From the middle outwards, away from the edges.
    std::vector<Point> seeds() const {
        std::vector<Point> points;
        area_.grown(-6).for_each([&](int x, int y) {
            if (x % 5 == 0 && y % 5 == 0) points.push_back(pixel_centre(x, y));
        });
        std::ranges::stable_sort(points, {},
                                 [&](Point at) { return std::norm(at - area_.centre()); });
        return points;
    }

    std::size_t index(Point at) const {
        return area_.index(std::min(int(at.real()), area_.right() - 1),
                           std::min(int(at.imag()), area_.bottom() - 1));
    }
    double clearance(Point at) const { return clearances_[index(at)]; }

    void keep_clear_of(const Stroke& line) {
        for (std::size_t i = 0; i < line.size(); i += 2)
            area_.around({&line[i], 1}, spacing_).for_each([&](int x, int y) {
                auto& least = clearances_[area_.index(x, y)];
                const double square = std::norm(pixel_centre(x, y) - line[i]);
                if (square < least * least) least = static_cast<std::uint8_t>(std::sqrt(square));
            });
    }

    /// Of length 1, or 0 where the flow is too slow to have one.
    Point direction(Point at) const {
        const auto sample = values_.at(at);
        const double speed = std::sqrt(std::norm(sample.flow));
        return sample.fluid > 0.5 && speed > slowest_ ? sample.flow / speed : 0;
    }

    /// By the midpoint rule. It ends where it meets another line, or itself.
    Stroke line_through(Point seed) const {
        constexpr int recent_steps = 8;
        std::deque<Point> line{seed};
        std::unordered_map<std::size_t, int> first_visits;
        for (const int sense : {1, -1}) {
            Point at = seed;
            for (int step = 0;; step += sense) {
                const Point start = direction(at);
                const Point middle = direction(at + 0.5 * sense * tracing_step * start);
                at += sense * tracing_step * middle;
                if ((start * std::conj(middle)).real() < 0.9 || !area_.holds(at) ||
                    clearance(at) < 0.25 * spacing_)
                    break;
                sense > 0 ? line.push_back(at) : line.push_front(at);
                const Point patch = (at - area_.corner()) / 6.0;
                const auto key =
                    area_.index(area_.left + int(patch.real()), area_.top + int(patch.imag()));
                if (std::abs(first_visits.try_emplace(key, step).first->second - step) >
                    recent_steps)
                    break;
            }
        }
        return {line.begin(), line.end()};
    }

    Rectangle area_;
    const SliceValues& values_;
    double spacing_;
    double slowest_;
    /// For each pixel, how far the nearest line is.
    std::vector<std::uint8_t> clearances_;
};

Stroke arrowhead_on(const Stroke& line) {
    const auto middle = line.size() / 2;
    const Point tip = line[middle];
    const Point back = (line[middle - 1] - tip) / tracing_step;
    return {tip + back * Point(7, 3.5), tip, tip + back * Point(7, -3.5)};
}

} // namespace

void draw_streamlines(Canvas& canvas, const Rectangle& area, const SliceValues& values) {
    auto strokes = StreamlineTracer(area, values).lines();
    for (std::size_t i = 0, lines = strokes.size(); i < lines; ++i)
        strokes.push_back(arrowhead_on(strokes[i]));
    canvas.draw(strokes, {paper, 1.1, 0.55, magnitude_colour(0.3)}, area);
}

} // namespace quern::command::picture
