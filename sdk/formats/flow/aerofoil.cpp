// Aerofoils as the UIUC database and XFOIL keep them.
#include "input_file.hpp"
#include "line_blocks.hpp"
#include "text.hpp"

#include <quern/formats/geometry.hpp>
#include <quern/formats/number.hpp>

#include <cmath>

namespace quern::formats {
namespace {

using FoilPoint = std::array<double, 2>;

constexpr std::size_t most_foil_points = 1'000'000;

std::vector<std::string_view> foil_fields(std::string_view line, std::string_view separators) {
    std::vector<std::string_view> fields;
    while (!line.empty()) {
        const auto end = std::min(line.find_first_of(separators), line.size());
        if (const auto field = trimmed(line.substr(0, end)); !field.empty())
            fields.push_back(field);
        line.remove_prefix(std::min(end + 1, line.size()));
    }
    return fields;
}

/// The line's numbers, if it has nothing else. Commas are decimal marks if that gives two or three.
std::optional<std::vector<double>> foil_numbers(std::string_view line) {
    for (const auto mark : {DecimalMark::comma, DecimalMark::point}) {
        const bool is_comma = mark == DecimalMark::comma;
        const auto fields = foil_fields(line, is_comma ? " \t;|\"" : " \t;|\",");
        std::vector<double> numbers;
        for (const auto field : fields)
            if (const auto number = parse_real(field, mark); number && !field.ends_with(','))
                numbers.push_back(*number);
        if (numbers.size() == fields.size() && (!is_comma || numbers.size() >= 2)) return numbers;
    }
    return {};
}

/// The points of a file in its own order. Text may stand before them and after them.
class FoilLines {
public:
    explicit FoilLines(const ByteSource& file) : name_(file.name()) {
        LineBlocks text(file);
        for (std::string block; text.next(block);)
            for (std::string_view lines = block; !lines.empty();) {
                ++line_;
                const auto whole = take_line(lines);
                take(trimmed(whole.substr(0, whole.find('#'))));
            }
        if (!text.fault().empty()) refuse(line_ + 1, text.fault());
    }

    const std::vector<FoilPoint>& points() const { return points_; }
    Index first_line() const { return first_line_; }

    [[noreturn]] void refuse(Index line, const std::string& why) const {
        throw FileError("{}:{}: {}", name_, line, why);
    }

private:
    void take(std::string_view text) {
        const auto numbers = foil_numbers(text);
        if (numbers && numbers->empty()) return;
        // CAD programs want a z of 0.
        if (numbers && (numbers->size() == 2 || (numbers->size() == 3 && numbers->back() == 0)))
            return take_point({(*numbers)[0], (*numbers)[1]}, text);
        if (points_.empty() || stray_line_ != 0) return;
        stray_line_ = line_;
        stray_ = message("expected a point's x and y, not {}", excerpt(text));
        const auto fields = foil_fields(text, " \t;,");
        if (numbers || (fields.size() <= 2 && parse_real(fields[0]))) refuse(line_, stray_);
    }

    void take_point(const FoilPoint& point, std::string_view text) {
        if (stray_line_ != 0) refuse(stray_line_, stray_);
        if (!std::isfinite(point[0]) || !std::isfinite(point[1]))
            refuse(line_, message("the point {} is not finite", excerpt(text)));
        if (points_.size() == most_foil_points)
            refuse(line_, message("at most {} points are taken", most_foil_points));
        if (points_.empty()) first_line_ = line_;
        points_.push_back(point);
    }

    std::string name_;
    Index line_ = 0;
    Index first_line_ = 0;
    /// The first text after a point. It is a fault if another point follows.
    Index stray_line_ = 0;
    std::string stray_;
    std::vector<FoilPoint> points_;
};

/// Lednicer's files begin with the numbers of points on the two sides.
void drop_foil_counts(const FoilLines& lines, std::vector<FoilPoint>& points) {
    const auto [upper, lower] = points[0];
    if (upper < 2 || lower < 2 || upper != std::floor(upper) || lower != std::floor(lower)) return;
    const auto rest = std::span(points).subspan(1);
    double highest = rest[0][1];
    for (const auto& point : rest) highest = std::max(highest, point[1]);
    if (lower <= highest) return;
    if (upper + lower != static_cast<double>(rest.size()))
        lines.refuse(lines.first_line(),
                     message("it declares {} and {} points for the two sides, but {} follow", upper,
                             lower, rest.size()));
    points.erase(points.begin());
}

/// Where both sides run the same way, x jumps back by most of the chord between them.
void join_foil_sides(std::vector<FoilPoint>& points, double chord) {
    const auto way = [&](std::size_t from, std::size_t to) {
        return (points[to][0] - points[from][0]) / chord;
    };
    for (std::size_t k = 2; k + 1 < points.size(); ++k)
        if (way(0, k - 1) * way(k - 1, k) < -0.8 &&
            way(k - 1, k) * way(k, points.size() - 1) < -0.8)
            return std::reverse(points.data(), points.data() + k);
}

} // namespace

lbm::Outline read_aerofoil(const std::filesystem::path& path) {
    const InputFile file(path, {});
    const FoilLines lines(file);
    auto points = lines.points();
    if (points.size() > 3) drop_foil_counts(lines, points);
    if (points.size() < 3)
        throw FileError(
            "{}: an aerofoil needs at least 3 lines with just an x and a y, and it has {}",
            file.name(), points.size());
    const auto [nose, tail] = std::ranges::minmax(points);
    const double chord = tail[0] - nose[0];
    if (!(chord > 0 && std::isfinite(chord)))
        throw FileError("{}: its x runs from {} to {}, which is no chord", file.name(), nose[0],
                        tail[0]);
    const auto [lowest, highest] =
        std::ranges::minmax(points, {}, [](const FoilPoint& point) { return point[1]; });
    if (highest[1] - lowest[1] > 2 * chord)
        throw FileError("{}: it is {} high but only {} long. The first column must run along the "
                        "chord",
                        file.name(), rounded(highest[1] - lowest[1]), rounded(chord));
    join_foil_sides(points, chord);
    if (points.size() > 8 && std::abs(points.front()[0] - points.back()[0]) > 0.1 * chord)
        throw FileError("{}: its outline begins at x = {} but ends at x = {}. It is cut short, or "
                        "has one side only: list both sides, around the nose",
                        file.name(), points.front()[0], points.back()[0]);
    for (auto& [x, y] : points) {
        x = (x - nose[0]) / chord;
        y /= chord;
    }
    points.erase(std::unique(points.begin(), points.end()), points.end());
    if (points.front() == points.back()) points.pop_back();
    return {std::move(points)};
}

} // namespace quern::formats
