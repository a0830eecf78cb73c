#include "chart.hpp"
#include "lbm/pictures.hpp"
#include "legend.hpp"
#include "shaded_view.hpp"

#include <quern/runtime.hpp>

namespace quern::command::picture {
namespace {

constexpr Colour fluid_colour{222, 236, 248};
constexpr auto body_colours = std::to_array<Colour>({{128, 128, 128},
                                                     {176, 140, 96},
                                                     {96, 140, 148},
                                                     {148, 120, 164},
                                                     {132, 156, 96},
                                                     {92, 108, 148}});
/// In the order of the kinds of sides, and of flaws.
constexpr auto side_colours = std::to_array<Colour>(
    {{204, 121, 167}, {40, 40, 40}, {86, 180, 233}, {0, 158, 115}, {0, 90, 178}});
constexpr Colour moving_wall_colour{200, 180, 0};
constexpr std::array<Symbol, 2> flaw_symbols{
    {{Symbol::Form::ring, {220, 20, 40}}, {Symbol::Form::ring, {240, 140, 0}}}};
constexpr Symbol probe_symbol{Symbol::Form::cross, {110, 30, 170}};
constexpr int side_band = 6;
constexpr int caption_room = 38;
constexpr int between_columns = room::left_axis + room::right_edge / 2;

std::pair<Colour, std::string> look_of(const lbm::Side& side) {
    const auto kind = static_cast<std::size_t>(side.kind);
    if (side.kind == lbm::Side::Kind::wall && (side.velocity_at || side.velocity != lbm::Vector{}))
        return {moving_wall_colour, "moving wall"};
    return {side_colours.at(kind), std::string(lbm::side_kind_names.at(kind))};
}

class VoxelPicture {
public:
    VoxelPicture(const lbm::Flow& flow, const lbm::Voxels& voxels,
                 std::span<const lbm::BodyReport> reports)
        : flow_(flow), voxels_(voxels), reports_(reports), subject_(flow, voxels) {
        for (std::size_t i = 0; i < flow.bodies.size(); ++i)
            colours_.push_back(body_colours[i % body_colours.size()]);
        flow.domain.dimensions == 2 ? lay_out_plane() : lay_out_space();
    }

    Canvas drawn() const {
        const auto legend = made_legend();
        Canvas canvas(room::left_axis + width_ + room::right_edge, bottom_ + legend.height() + 14);
        const auto& domain = flow_.domain;
        draw_heading(
            canvas, flow_.name, "cells",
            std::array{message("{} of {} m", cells_text(domain), number_text(domain.spacing)),
                       message("Re = {}", number_text(flow_.reynolds()))});
        for (const auto& section : sections_) draw_section(canvas, section);
        if (view_area_) draw_view(canvas, *view_area_);
        legend.draw(canvas, Point(room::left_axis, bottom_ + 4));
        return canvas;
    }

private:
    /// Below what there is so far.
    void add_row(std::vector<Section> row, int column_width) {
        const int top = bottom_ + caption_room;
        int left = room::left_axis;
        for (auto& section : row) {
            section.area.left = left;
            section.area.top = top;
            width_ = std::max(width_, section.area.right() - room::left_axis);
            bottom_ = std::max(bottom_, section.area.bottom() + side_band + room::bottom_axis);
            left += column_width + between_columns;
            sections_.push_back(section);
        }
    }

    /// Obstacles that are small in the domain get a closer look.
    void lay_out_plane() {
        Section whole(flow_.domain, 2, 0);
        whole.fit(1440, 720);
        add_row({whole}, 0);
        auto close = whole;
        const auto& bounds = subject_.bounds;
        const Index margin = std::max(bounds.extent(0), bounds.extent(1)) / 8 + 3;
        for (const std::size_t axis : {0, 1}) {
            close.cells.begin[axis] = std::max<Index>(bounds.begin[axis] - margin, 0);
            close.cells.end[axis] = std::min(bounds.end[axis] + margin, whole.cells.end[axis]);
        }
        close.fit(width_, 440);
        if (whole.cell_width() < 8 && close.cell_width() > 2 * whole.cell_width())
            add_row({close}, 0);
    }

    /// Two by two, unless the domain is so long that each lengthwise slice wants a whole row.
    void lay_out_space() {
        constexpr int high = 440;
        const auto across = [&](std::size_t axis, int wide) {
            Section section(flow_.domain, axis, subject_.layers[axis]);
            section.fit(wide, high);
            return section;
        };
        const auto& cells = flow_.domain.cells;
        const bool is_long = cells[0] > 3 * std::max(cells[1], cells[2]);
        const auto side = across(2, is_long ? 1240 : 640);
        const auto plan = across(1, is_long ? 1240 : 640);
        const auto end = across(0, 540);
        const int column =
            std::max(is_long ? end.area.width : std::max(side.area.width, plan.area.width), 300);
        add_row(is_long ? std::vector{side} : std::vector{side, end}, column);
        add_row({plan}, column);
        if (is_long) add_row({end}, column);
        const int left = room::left_axis + column + between_columns;
        view_area_ = {left, sections_.back().area.top,
                      std::max(room::left_axis + width_ - left, 500), high};
        width_ = std::max(width_, view_area_->right() - room::left_axis);
        bottom_ = std::max(bottom_, view_area_->bottom() + 24);
    }

    Legend made_legend() const {
        constexpr std::size_t most_listed = 12;
        Legend legend(width_);
        legend.add({Symbol::Form::patch, fluid_colour}, "fluid");
        for (std::size_t i = 0; i < std::min(reports_.size(), most_listed); ++i) {
            const auto name = shortened(flow_.bodies[i].name, Lettering{}.size, 300);
            legend.add({Symbol::Form::patch, colours_[i + 1]},
                       flow_.bodies[i].is_duct ? "outside " + name
                                               : message("{} ({} cells)", name, reports_[i].cells));
        }
        if (reports_.size() > most_listed)
            legend.add({Symbol::Form::patch, paper},
                       message("and {} more bodies", reports_.size() - most_listed));
        std::vector<std::string> listed;
        for (const auto& side : std::span(flow_.sides).first(2 * flow_.domain.dimensions))
            if (const auto [colour, name] = look_of(side); std::ranges::count(listed, name) == 0)
                legend.add({Symbol::Form::band, colour}, listed.emplace_back(name));
        if (!flow_.watch.probes.empty()) legend.add(probe_symbol, "probe");
        list_flaws(legend, lbm::Flaw::Kind::hole, &lbm::BodyReport::holes, "holes");
        list_flaws(legend, lbm::Flaw::Kind::thin_part, &lbm::BodyReport::thin_parts,
                   "parts thinner than a cell");
        return legend;
    }

    void list_flaws(Legend& legend, lbm::Flaw::Kind kind, Index lbm::BodyReport::* count,
                    std::string_view name) const {
        Index all = 0;
        Index ringed = 0;
        for (const auto& report : reports_) {
            all += report.*count;
            ringed += std::ranges::count(report.flaws, kind, &lbm::Flaw::kind);
        }
        if (all == 0) return;
        legend.add(flaw_symbols.at(static_cast<std::size_t>(kind)),
                   message("{} ({}{})", name, ringed < all ? message("{} of ", ringed) : "", all));
    }

    /// A body shows in every pixel that it has a cell in, however small the cells are.
    std::uint8_t owner_under(const Section& section, int x, int y) const {
        const auto cells_under = [](double from, double to) {
            const auto middle = static_cast<Index>((from + to) / 2);
            return to - from <= 1 ? std::pair(middle, middle + 1)
                                  : std::pair(std::lround(from), std::lround(to));
        };
        const auto low = section.in_cells(Point(x, y + 1));
        const auto high = section.in_cells(Point(x + 1, y));
        const auto [first_column, last_column] = cells_under(low.real(), high.real());
        const auto [first_row, last_row] = cells_under(low.imag(), high.imag());
        const auto owners = voxels_.owners();
        for (auto row = first_row; row < last_row; ++row)
            for (auto column = first_column; column < last_column; ++column)
                if (const auto owner = owners[flow_.domain.index(section.cell(column, row))])
                    return owner;
        return 0;
    }

    void draw_cells(Canvas& canvas, const Section& section) const {
        const bool has_grid = std::min(section.cell_width(), section.cell_height()) >= 5;
        section.area.for_each([&](int x, int y) {
            canvas.paint(x, y, colours_[owner_under(section, x, y)]);
            const auto here = section.in_cells(pixel_centre(x, y));
            const auto next = section.in_cells(pixel_centre(x + 1, y + 1));
            if (has_grid && (std::floor(here.real()) != std::floor(next.real()) ||
                             std::floor(here.imag()) != std::floor(next.imag())))
                canvas.paint(x, y, ink, 0.12);
        });
    }

    void draw_sides(Canvas& canvas, const Section& section) const {
        const auto& area = section.area;
        const auto outer = area.grown(side_band);
        const auto band = [&](std::size_t axis, bool is_high, const Rectangle& strip) {
            if (is_high ? section.cells.end[axis] == flow_.domain.cells[axis]
                        : section.cells.begin[axis] == 0)
                canvas.fill(strip, look_of(flow_.sides[2 * axis + (is_high ? 1 : 0)]).first);
        };
        band(section.across, false, {outer.left, area.top, side_band, area.height});
        band(section.across, true, {area.right(), area.top, side_band, area.height});
        band(section.upwards, false, {area.left, area.bottom(), area.width, side_band});
        band(section.upwards, true, {area.left, outer.top, area.width, side_band});
    }

    template <class View>
    void draw_flaws(Canvas& canvas, const View& view, const Rectangle& area, double cell) const {
        for (const auto& report : reports_)
            for (const auto& [kind, position, size] : report.flaws) {
                const double radius = 0.5 * size / flow_.domain.spacing * cell + 4;
                if (const auto place = view.projected(position); area.grown(12).holds(place))
                    flaw_symbols.at(static_cast<std::size_t>(kind))
                        .draw(canvas, place, std::clamp(radius, 9.0, 22.0));
            }
    }

    void draw_probes(Canvas& canvas, const Section& section) const {
        constexpr double size = 11;
        std::vector<Rectangle> labels;
        for (const auto& [name, position] : flow_.watch.probes) {
            const auto place = section.projected(position);
            if (!section.area.grown(1).holds(place)) continue;
            probe_symbol.draw(canvas, place);
            const auto text = shortened(name, size, 120);
            const int width = static_cast<int>(text_width(text, size));
            Rectangle label{int(place.real()) + 9, int(place.imag()) - 22, width, 16};
            if (label.right() > section.area.right()) label.left -= width + 18;
            const auto is_in_the_way = [&](const Rectangle& other) {
                return other
                           .around(std::array{label.corner(), Point(label.right(), label.bottom())})
                           .area() > 0;
            };
            if (std::ranges::any_of(labels, is_in_the_way)) label.top += 30;
            if (std::ranges::any_of(labels, is_in_the_way)) continue;
            draw_text(canvas, labels.emplace_back(label).corner() + Point(0, 13), text,
                      {.size = size, .colour = probe_symbol.colour, .has_halo = true});
        }
    }

    static void draw_caption(Canvas& canvas, const Rectangle& area, std::string_view text) {
        draw_text(canvas, area.corner() - Point(0, 15), text, {13});
    }

    void draw_section(Canvas& canvas, const Section& section) const {
        draw_cells(canvas, section);
        draw_axes(canvas, section, side_band);
        draw_sides(canvas, section);
        auto remarks = section.remarks();
        if (section.columns() < flow_.domain.cells[section.across] ||
            section.rows() < flow_.domain.cells[section.upwards])
            remarks.insert(remarks.begin(), "closer");
        draw_caption(canvas, section.area, join(remarks, ",  "));
        draw_flaws(canvas, section, section.area,
                   std::min(section.cell_width(), section.cell_height()));
        draw_probes(canvas, section);
    }

    void draw_view(Canvas& canvas, const Rectangle& area) const {
        const ShadedView view(flow_.domain, subject_, area);
        view.draw(canvas, voxels_, colours_);
        draw_caption(canvas, area, subject_.is_fluid ? "the fluid" : "the obstacles");
        draw_flaws(canvas, view, area, view.pixels_per_cell());
    }

    const lbm::Flow& flow_;
    const lbm::Voxels& voxels_;
    std::span<const lbm::BodyReport> reports_;
    Subject subject_;
    /// For each of the owners' values.
    std::vector<Colour> colours_{fluid_colour};
    std::vector<Section> sections_;
    std::optional<Rectangle> view_area_;
    /// Of what is laid out.
    int width_ = room::least_width;
    int bottom_ = room::heading - 4;
};

} // namespace
} // namespace quern::command::picture

void quern::command::draw_voxels(const std::filesystem::path& path, const lbm::Flow& flow,
                                 const lbm::Voxels& voxels,
                                 std::span<const lbm::BodyReport> reports) {
    if (reports.size() != flow.bodies.size())
        throw InvalidArgument("{} reports do not fit {} bodies", reports.size(),
                              flow.bodies.size());
    picture::VoxelPicture(flow, voxels, reports).drawn().write(path, default_host());
}
