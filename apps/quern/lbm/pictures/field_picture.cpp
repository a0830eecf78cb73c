#include "chart.hpp"
#include "lbm/pictures.hpp"
#include "smooth_bodies.hpp"
#include "streamlines.hpp"

#include <quern/runtime.hpp>

namespace quern::command::picture {
namespace {

struct Quantity {
    std::string_view name;
    std::string_view unit;
    /// Of a quantity that goes both ways.
    std::optional<double> neutral{};
    bool has_streamlines = false;
};

/// In the order of lbm::Field.
constexpr std::array<Quantity, lbm::field_names.size()> quantities{
    {{"speed", "m/s", {}, true},
     {"pressure", "Pa", 0},
     {"density", "relative", 1},
     {"vorticity", "1/s", 0},
     {"solid", "body"},
     {"speed of the mean flow", "m/s", {}, true},
     {"mean pressure", "Pa", 0},
     {"rms velocity", "m/s"}}};

/// The few cells at a sharp corner, where pressure and vorticity grow without bound, do not set it.
ColourScale diverging_scale(const SliceValues& slice, double centre, bool may_shift) {
    const auto found = slice.extremes();
    auto sizes = slice.values();
    if (sizes.empty()) return {{centre - 1, centre + 1}, signed_colour, found};
    const auto quantile = [&](double share) {
        const auto at = sizes.begin() + static_cast<Index>(share * double(sizes.size() - 1));
        std::ranges::nth_element(sizes, at);
        return double{*at};
    };
    // Such as a pressure around that of the atmosphere.
    if (may_shift && std::max(found.low - centre, centre - found.high) > found.high - found.low)
        centre = quantile(0.5);
    for (auto& size : sizes) size = static_cast<float>(std::abs(size - centre));
    const double largest = quantile(1);
    double reach = std::clamp(1.3 * quantile(0.97), 0.01 * largest, largest);
    reach = std::max(reach, 1e-6 * std::abs(centre));
    if (reach == 0) reach = 1;
    return {{centre - reach, centre + reach}, signed_colour, found};
}

ColourScale magnitude_scale(const SliceValues& slice) {
    const auto found = slice.extremes();
    // It ends on a round number, which a value may pass by too little to see.
    const double step = found.high > 0 ? tick_spacing(found.high, 20) : 1;
    return {{0, std::max(std::ceil(found.high / step - 0.1), 1.0) * step}, magnitude_colour, found};
}

Section chosen_section(const lbm::Simulation& simulation, const formats::FlowSlice& slice) {
    const auto& domain = simulation.flow().domain;
    if (domain.dimensions == 2) return {domain, 2, 0};
    const auto axis = slice.axis;
    if (axis > 2) throw InvalidArgument("a slice is across axis 0, 1 or 2, not {}", axis);
    if (!slice.position)
        return {domain, axis, Subject(simulation.flow(), simulation.voxels()).layers[axis]};
    const auto count = static_cast<double>(domain.cells[axis]);
    const double layer = (*slice.position - domain.origin[axis]) / domain.spacing;
    if (!(layer > -0.5 && layer < count + 0.5))
        throw InvalidArgument("the slice at {} = {} m misses the domain, which is from {} to {} m",
                              axis_name(axis), *slice.position, rounded(domain.origin[axis]),
                              rounded(domain.origin[axis] + count * domain.spacing));
    return {domain, axis, static_cast<Index>(std::clamp(layer, 0.0, count - 1))};
}

std::vector<std::string> details_of(const lbm::Simulation& simulation, const Section& section) {
    std::vector details{message("t = {} s", number_text(simulation.time())),
                        message("Re = {}", number_text(simulation.flow().reynolds())),
                        cells_text(section.domain)};
    std::ranges::copy(section.remarks(), std::back_inserter(details));
    return details;
}

} // namespace
} // namespace quern::command::picture

void quern::command::draw_field(const std::filesystem::path& path,
                                const lbm::Simulation& simulation, lbm::Field field,
                                const formats::FlowSlice& slice) {
    using namespace picture;
    auto section = chosen_section(simulation, slice);
    section.fit(1440, 760);
    auto& area = section.area;
    const int width = std::max(area.width, room::least_width);
    area.left = room::left_axis + (width - area.width) / 2;
    area.top = room::heading;
    Canvas canvas(room::left_axis + width + room::right_edge,
                  area.bottom() + room::bottom_axis + room::colour_bar);

    const auto& quantity = quantities.at(static_cast<std::size_t>(field));
    const SliceValues values(simulation, field, section);
    const auto scale = quantity.neutral ? diverging_scale(values, *quantity.neutral,
                                                          field != lbm::Field::vorticity)
                                        : magnitude_scale(values);
    area.for_each(
        [&](int x, int y) { canvas.paint(x, y, scale(values.at(pixel_centre(x, y)).value)); });
    if (quantity.has_streamlines) draw_streamlines(canvas, area, values);
    draw_smooth_bodies(canvas, section, simulation.voxels());

    std::string name(quantity.name);
    if (field == lbm::Field::vorticity && section.domain.dimensions == 3)
        name += " about " + axis_name(section.normal);
    draw_heading(canvas, simulation.flow().name, name, details_of(simulation, section));
    draw_axes(canvas, section);
    constexpr int bar_width = 620;
    const Rectangle bar{room::left_axis + (width - bar_width) / 2,
                        area.bottom() + room::bottom_axis + 4, bar_width, 18};
    draw_colour_bar(canvas, bar, scale, message("{} ({})", name, quantity.unit));
    canvas.write(path, simulation.device().runtime().host());
}
