#include "bodies/rows.hpp"
#include "bodies/headings.hpp"
#include "byte_source.hpp"
#include "text.hpp"

#include <quern/nbody/elements.hpp>

#include <numbers>

namespace quern::formats {
namespace {

using ColumnKind = BodiesColumn::Kind;

std::vector<nbody::Body> bodies_between(const nbody::Bodies& bodies, Index first, Index end) {
    if (end - first == bodies.count()) return nbody::list_of(bodies);
    const auto part = [&](const Tensor& all) {
        return all.is_defined() ? all.slice(0, first, end) : all;
    };
    return nbody::list_of(
        {part(bodies.masses), part(bodies.positions), part(bodies.velocities), part(bodies.radii)});
}

BodyNumbers cartesian_numbers(const nbody::Body& body) {
    const auto& [mass, x, v, radius] = body;
    return {mass, x[0], x[1], x[2], v[0], v[1], v[2], radius};
}

/// NaN for the primary itself, and for any other body that has no orbit about it.
BodyNumbers element_numbers(const nbody::Body& body, const nbody::Body& primary, double G) {
    constexpr double none = std::numeric_limits<double>::quiet_NaN();
    if (body.position == primary.position || !(G * primary.mass > 0))
        return {body.mass, none, none, none, none, none, none, body.radius};
    const auto orbit = nbody::elements_of(body, primary, G);
    const bool turns_once = orbit.anomaly < 0 && orbit.eccentricity < 0.9;
    // Near a parabola the anomaly is tiny, and a whole turn would swamp its digits.
    const double anomaly = orbit.anomaly + (turns_once ? 2 * std::numbers::pi : 0);
    return {body.mass,
            orbit.semi_major_axis,
            orbit.eccentricity,
            orbit.inclination,
            orbit.node,
            orbit.argument_of_pericentre,
            anomaly,
            body.radius};
}

/// In the column's unit. Where a number of 15 digits reads back as the value, it is that one, so
/// that what has not changed is written as it came.
double in_unit_of(const BodiesColumn& column, double value) {
    if (column.scale == 1) return value;
    const double converted = value / column.scale;
    std::array<char, 32> digits{};
    const auto* end =
        std::to_chars(digits.begin(), digits.end(), converted, std::chars_format::general, 15).ptr;
    double shorter = 0;
    std::from_chars(digits.data(), end, shorter);
    return shorter * column.scale == value ? shorter : converted;
}

} // namespace

void for_each_body(const BodiesFile& file, bool as_elements, const Control& control,
                   const std::function<void(Index, const BodyNumbers&)>& take) {
    const Index count = file.bodies.count();
    if (!file.ids.empty() && std::ssize(file.ids) != count)
        throw InvalidArgument("there are {} ids for {} bodies", file.ids.size(), count);
    if (file.ids.empty() && count > 0 && file.table && std::ssize(file.table->lines) != count)
        throw InvalidArgument("{} has {} rows, but there are {} bodies to write. Give their ids",
                              file.source, file.table->lines.size(), count);
    nbody::Body primary;
    if (as_elements && count > 0) {
        const auto masses = file.bodies.masses.to_vector<double>();
        const Index heaviest = std::ranges::max_element(masses) - masses.begin();
        primary = bodies_between(file.bodies, heaviest, heaviest + 1).front();
    }
    constexpr Index at_once = 1 << 14;
    for (Index i = 0; i < count;) {
        control.report(static_cast<double>(i) / static_cast<double>(count));
        for (const auto& body : bodies_between(file.bodies, i, std::min(i + at_once, count))) {
            take(file.ids.empty() ? i : file.ids[i],
                 as_elements ? element_numbers(body, primary, file.units.G)
                             : cartesian_numbers(body));
            ++i;
        }
    }
}

BodiesColumn BodyRows::new_column(Index slot) const {
    const auto& units = file_.units;
    const auto name = (as_elements_ ? element_names : cartesian_names)[slot];
    const auto column = [&](const nbody::Unit& unit, double scale) {
        const bool shows_unit = file_.table && file_.table->names_units;
        return BodiesColumn{shows_unit ? unit.label(name) : std::string(name), ColumnKind::number,
                            slot, scale};
    };
    if (slot == mass_slot) return column(units.mass, 1);
    if (slot == radius_slot || slot <= (as_elements_ ? 1 : 3)) return column(units.length, 1);
    if (!as_elements_) return column(units.velocity, units.velocity_scale());
    return slot == 2 ? column({}, 1) : column({"deg"}, std::numbers::pi / 180);
}

void BodyRows::add_new_columns(Index first, Index end) {
    for (Index slot = first; slot < end; ++slot)
        if (slot != radius_slot || file_.bodies.radii.is_defined())
            columns_.push_back(new_column(slot));
}

BodyRows BodyRows::like_table(const BodiesFile& file, bool as_elements) {
    BodyRows rows(file, as_elements);
    if (!file.table) {
        rows.add_new_columns(0, 8);
        return rows;
    }
    const auto& table = *file.table;
    const bool keeps_motion = !as_elements && !table.has_elements;
    bool has_motion = false;
    bool has_radius = false;
    for (auto column : table.columns) {
        const Heading heading(column.heading);
        const bool is_text = column.kind == ColumnKind::text;
        has_radius |= !is_text && column.slot == radius_slot;
        if (column.is_motion() && !keeps_motion) {
            if (!std::exchange(has_motion, true)) rows.add_new_columns(1, 7);
            continue;
        }
        // An old element beside the new ones, or a mass named M, would be misread.
        if (as_elements && element_named(heading.name) != Quantity::other) {
            if (is_text) continue;
            column.heading = nbody::Unit{heading.unit}.label("mass");
        }
        rows.columns_.push_back(column);
    }
    const bool adds_radius = !has_radius && file.bodies.radii.is_defined();
    if (adds_radius) rows.add_new_columns(radius_slot, 8);
    rows.has_header_ = table.has_header || as_elements || adds_radius;
    rows.header_is_comment_ = table.header_is_comment;
    for (auto& column : rows.columns_)
        if (!table.has_header && column.heading.empty())
            column.heading = column.kind == ColumnKind::text ? "id" : cartesian_names[column.slot];
    return rows;
}

BodyRows BodyRows::for_snapshot(const BodiesFile& file, bool as_elements) {
    BodyRows rows(file, as_elements);
    rows.columns_.push_back({"id", ColumnKind::id});
    if (file.table && file.table->name_slot >= 0)
        rows.columns_.push_back({"name", ColumnKind::text, file.table->name_slot});
    rows.add_new_columns(0, 8);
    return rows;
}

BodyRows BodyRows::for_array(const BodiesFile& file, bool as_elements, bool with_id) {
    BodyRows rows(file, as_elements);
    if (with_id) rows.columns_.push_back({"id", ColumnKind::id});
    rows.add_new_columns(0, 7);
    return rows;
}

std::string BodyRows::header(char separator, bool timed) const {
    if (!has_header_) return {};
    std::vector<std::string> cells(timed ? 1 : 0, "time");
    for (const auto& column : columns_) cells.push_back(written_cell(column.heading, separator));
    return (header_is_comment_ ? "# " : "") + join(cells, {&separator, 1}) + '\n';
}

void BodyRows::write_text(char separator, std::optional<double> time, const Control& control,
                          const ByteSink& sink) const {
    const bool is_single = file_.bodies.masses.dtype() == f32;
    const auto start = time ? to_text(*time) + separator : "";
    std::string line;
    for_each_body(file_, as_elements_, control, [&](Index id, const BodyNumbers& numbers) {
        line = start;
        for (const auto& column : columns_) {
            if (column.kind == ColumnKind::number) {
                const double value = in_unit_of(column, numbers[column.slot]);
                const bool is_short = is_single && column.scale == 1;
                line += is_short ? to_text(static_cast<float>(value)) : to_text(value);
            } else if (column.kind == ColumnKind::text) {
                line += written_cell(file_.table->text(id, column.slot), separator);
            } else {
                line += to_text(id);
            }
            line += separator;
        }
        line.back() = '\n';
        sink(line);
    });
}

void BodyRows::write_binary(DType dtype, std::optional<double> time, const Control& control,
                            const ByteSink& sink) const {
    std::string row;
    const auto add = [&](double value) {
        row += dtype == f32 ? bytes_of(static_cast<float>(value)) : bytes_of(value);
    };
    for_each_body(file_, as_elements_, control, [&](Index id, const BodyNumbers& numbers) {
        row.clear();
        if (time) add(*time);
        for (const auto& column : columns_)
            add(column.kind == ColumnKind::id ? static_cast<double>(id)
                                              : in_unit_of(column, numbers[column.slot]));
        sink(row);
    });
}

} // namespace quern::formats
