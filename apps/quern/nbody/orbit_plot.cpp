#include "nbody/orbit_plot.hpp"
#include "markup.hpp"
#include "nbody/panel.hpp"
#include "nbody/projection.hpp"
#include "plot_parts.hpp"

#include <fmt/format.h>

namespace quern::command {
namespace {

Projection plane_of(const Tracks& tracks) {
    std::vector<nbody::Vector> directions;
    for (const auto& [id, track] : tracks)
        for (const auto& sighting : track) {
            directions.push_back(sighting.body.position);
            directions.push_back(sighting.body.velocity);
        }
    return Projection::fitted_to(directions);
}

/// With equal axes. It holds all but the far parts of the tracks of those that leave.
Panel panel_for(const Tracks& tracks, const Projection& plane) {
    const double extent = first_extent(tracks);
    std::array<double, 2> low{};
    std::array<double, 2> high{};
    for (const auto& [id, track] : tracks) {
        const bool leaves = is_leaving(track, extent);
        for (const auto& sighting : track) {
            if (leaves && distance_of(sighting) > 2 * extent) continue;
            const auto place = plane.of(sighting.body.position);
            for (std::size_t axis = 0; axis < 2; ++axis) {
                low[axis] = std::min(low[axis], place[axis]);
                high[axis] = std::max(high[axis], place[axis]);
            }
        }
    }
    const double span = std::max(high[0] - low[0], high[1] - low[1]);
    const double half = std::isnormal(span) ? 0.54 * span : 1;
    const auto range = [&](std::size_t axis) {
        const double middle = (low[axis] + high[axis]) / 2;
        return AxisRange{middle - half, middle + half};
    };
    return {PlotFrame::left, PlotFrame::top, 500, 500, range(0), range(1)};
}

/// A sighting in the units of the picture.
struct Mark {
    Mark(const Sighting& sighting, const Panel& panel, const Projection& plane)
        : time(sighting.time) {
        const auto [u, v] = plane.of(sighting.body.position);
        const auto [du, dv] = plane.of(sighting.body.velocity);
        const double scale = panel.width / (panel.across.high - panel.across.low);
        place = {panel.x(u), panel.y(v)};
        velocity = {scale * du, -scale * dv};
        reach =
            std::max(std::abs(panel.across.share(u) - 0.5), std::abs(panel.upwards.share(v) - 0.5));
    }

    bool is_inside() const { return reach <= 0.5; }

    double time;
    std::complex<double> place;
    std::complex<double> velocity;
    /// From the panel's middle, in its widths.
    double reach;
};

std::string place_text(std::complex<double> place) {
    return fmt::format("{:.1f} {:.1f}", place.real(), place.imag());
}

/// The cubic that has both places and both velocities. Empty where the velocities show that the
/// body did something else in between, such as go round.
std::string segment_between(const Mark& from, const Mark& to) {
    const double dt = to.time - from.time;
    const auto step = to.place - from.place;
    const double misfit = std::abs(step - (from.velocity + to.velocity) * (dt / 2));
    const double bend = std::abs((to.velocity - from.velocity) * dt);
    const bool is_followed = misfit < 0.1 * std::abs(step) + 0.5 && bend < 2 * std::abs(step) + 2;
    if (!is_followed || std::max(from.reach, to.reach) > 100) return {};
    if (bend < 1) return 'L' + place_text(to.place);
    return message("C{} {} {}", place_text(from.place + from.velocity * (dt / 3)),
                   place_text(to.place - to.velocity * (dt / 3)), place_text(to.place));
}

/// A line where the sightings are close enough to follow the orbit, and dots where they are not.
/// `dot_after(i)` is the dot that stands for the time from a mark to the next.
std::string drawn_track(const std::vector<Mark>& marks, std::string_view colour,
                        const std::function<Mark(std::size_t)>& dot_after) {
    std::vector<std::string> segments(marks.size());
    for (std::size_t i = 0; i + 1 < marks.size(); ++i)
        segments[i] = segment_between(marks[i], marks[i + 1]);
    // A line that is nearly whole is only broken by quick passages, which are cut short.
    const bool is_line = 4 * std::ranges::count(segments, "") < std::ssize(segments);
    std::string line;
    std::string dots;
    bool is_joined = false;
    for (std::size_t i = 0; i + 1 < marks.size(); ++i) {
        auto& segment = segments[i];
        if (segment.empty() && is_line && std::abs(marks[i + 1].place - marks[i].place) < 25)
            segment = 'L' + place_text(marks[i + 1].place);
        if (segment.empty())
            if (const auto dot = dot_after(i); dot.is_inside())
                dots += message("M{}h.1", place_text(dot.place));
        if (!marks[i].is_inside() && !marks[i + 1].is_inside()) segment.clear();
        if (!is_joined && !segment.empty()) line += 'M' + place_text(marks[i].place);
        line += segment;
        is_joined = !segment.empty();
    }
    const auto path = [&](const std::string& data, double width) {
        return data.empty() ? ""
                            : message("<path d=\"{}\" stroke=\"{}\" stroke-width=\"{}\"/>\n", data,
                                      colour, width);
    };
    return path(line, 1.2) + path(dots, 1.6);
}

/// Cut between two letters of UTF-8.
std::string short_name(const std::string& name) {
    std::size_t letters = 0;
    for (std::size_t i = 0; i < name.size(); ++i)
        if ((static_cast<unsigned char>(name[i]) & 0xC0U) != 0x80 && ++letters > 16)
            return name.substr(0, i) + "…";
    return name;
}

std::string_view track_colour(std::size_t rank) {
    constexpr std::array more{"#6a3d9a", "#8c564b", "#a6a600", "#222222"};
    if (rank < series_colours.size()) return series_colours[rank];
    rank -= series_colours.size();
    return rank < more.size() ? more[rank] : "#aaaaaa";
}
constexpr std::size_t named_tracks = 10;

/// The heaviest get names and colours, in the order of the table.
std::vector<const Track*> ranked_tracks(const Tracks& tracks) {
    std::vector<const Track*> ranked;
    ranked.reserve(tracks.size());
    for (const auto& [id, track] : tracks) ranked.push_back(&track);
    std::ranges::sort(ranked, {}, [](const Track* track) {
        return std::pair(-track->back().body.mass, track->back().id);
    });
    std::ranges::sort(std::span(ranked).first(std::min(named_tracks, ranked.size())), {},
                      [](const Track* track) { return track->back().id; });
    return ranked;
}

} // namespace

std::string drawn_orbits(std::span<const Sighting> sightings, const formats::BodiesFile& file) {
    const auto leavers = light_leavers(sightings);
    const auto tracks = tracks_about(sightings, [&](Index id) { return !leavers.contains(id); });
    const auto plane = plane_of(tracks);
    const auto panel = panel_for(tracks, plane);

    const auto ranked = ranked_tracks(tracks);
    const auto mass_of = [](const Track* track) { return track->back().body.mass; };
    const auto& sun = *std::ranges::max(ranked, {}, mass_of);
    const bool has_sun = std::ranges::count_if(ranked, [&](const Track* track) {
                             return mass_of(track) > 0.05 * mass_of(&sun);
                         }) == 1;

    std::string paths;
    std::string ends;
    std::string legend;
    const double left = panel.left + panel.width + 16;
    double y = panel.top - 8;
    const auto remark = [&](double indent, std::string_view text) {
        legend += svg_text(left + indent, y += 15, "start", text, R"(font-size="11" fill="#666")");
    };
    for (std::size_t rank = 0; const auto* track : ranked) {
        std::vector<Mark> marks;
        for (const auto& sighting : *track) marks.emplace_back(sighting, panel, plane);
        const auto colour = track_colour(rank);
        paths.insert(0, drawn_track(marks, colour, [&](std::size_t i) {
                         const auto between = has_sun
                                                  ? sighting_between(*track, i, sun, file.units.G)
                                                  : std::nullopt;
                         return between ? Mark(*between, panel, plane) : marks[i];
                     }));
        const auto& last = marks.back();
        const bool is_gone = last.time != sightings.back().time;
        if (last.is_inside())
            ends += fmt::format(
                "<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"4.5\" fill=\"{}\" stroke=\"{}\"/>\n",
                last.place.real(), last.place.imag(), is_gone ? "white" : colour,
                is_gone ? colour : "white");
        if (rank++ > named_tracks) continue;
        const bool is_rest = rank > named_tracks;
        y += 20;
        legend += svg_dot(left + 4, y - 4, colour) +
                  svg_text(left + 14, y, "start",
                           is_rest ? message("{} more", tracks.size() - named_tracks)
                                   : short_name(file.name(track->back().id)));
        if (!is_rest && is_gone) remark(14, "until " + rounded(last.time));
        if (!is_rest && !is_gone && !last.is_inside()) remark(14, "leaves the picture");
    }
    y += 14;
    remark(0, "About the centre of mass");
    if (!leavers.empty()) remark(0, "of those that stay");
    if (const auto tilt = plane.tilt(); !tilt.empty()) {
        const auto gap = tilt.find(" from");
        remark(0, "The plane is " + tilt.substr(0, gap));
        remark(0, tilt.substr(gap + 1));
    }
    return panel.drawn_across(file.units.length.label(plane.axis_name(0)), true) +
           panel.drawn_upwards(file.units.length.label(plane.axis_name(1)), true) +
           fmt::format("<clipPath id=\"orbits\"><rect x=\"{}\" y=\"{}\" width=\"{}\" "
                       "height=\"{}\"/></clipPath>\n"
                       "<g clip-path=\"url(#orbits)\" fill=\"none\" stroke-linecap=\"round\" "
                       "stroke-linejoin=\"round\">\n{}</g>\n",
                       panel.left, panel.top, panel.width, panel.height, paths) +
           panel.drawn_border() + ends + legend;
}

} // namespace quern::command
