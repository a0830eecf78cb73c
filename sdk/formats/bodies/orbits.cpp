#include "bodies/headings.hpp"
#include "row_progress.hpp"
#include "text.hpp"

#include <quern/nbody/elements.hpp>

#include <numbers>

namespace quern::formats {
namespace {

class OrbitRows {
public:
    OrbitRows(const Table& table, const Headings& headings) : table_(table), headings_(headings) {
        for (std::size_t i = 0; i < columns_.size(); ++i)
            columns_[i] = headings.find(static_cast<Quantity>(i));
    }

    bool has_orbit(std::size_t row) const {
        using enum Quantity;
        return std::ranges::any_of(
            std::array{semi_major_axis, pericentre_distance, period},
            [&](Quantity size) { return value(row, size).value_or(0) != 0; });
    }

    /// `pull` is G times the mass of both bodies. Longitudes are sums such as Omega + omega.
    nbody::Elements elements(std::size_t row, double pull) const {
        using enum Quantity;
        nbody::Elements orbit{.eccentricity = value(row, eccentricity).value_or(0),
                              .inclination = value(row, inclination).value_or(0),
                              .node = value(row, node).value_or(0)};
        set_size(orbit, row, pull);
        orbit.argument_of_pericentre =
            value(row, argument_of_pericentre)
                .value_or(value(row, longitude_of_pericentre).value_or(orbit.node) - orbit.node);
        using nbody::Anomaly;
        for (const auto& [quantity, kind] : {std::pair{mean_anomaly, Anomaly::mean},
                                             {true_anomaly, Anomaly::true_anomaly},
                                             {eccentric_anomaly, Anomaly::eccentric},
                                             {mean_longitude, Anomaly::mean},
                                             {true_longitude, Anomaly::true_anomaly}}) {
            const auto angle = value(row, quantity);
            if (!angle) continue;
            const double origin =
                quantity >= mean_longitude ? orbit.node + orbit.argument_of_pericentre : 0;
            orbit.anomaly = *angle - origin;
            orbit.anomaly_kind = kind;
            break;
        }
        return orbit;
    }

private:
    /// None for a cell that is empty, a dash or NaN.
    std::optional<double> value(std::size_t row, Quantity quantity) const {
        const auto column = columns_[static_cast<std::size_t>(quantity)];
        if (!column) return std::nullopt;
        const auto cell = trimmed(table_.text(row, *column));
        for (const auto* gap : {"", "-", "--", "\u2013", "\u2014", "NA", "N/A", "n/a"})
            if (cell == gap) return std::nullopt;
        const double number = table_.number(row, *column);
        if (std::isnan(number)) return std::nullopt;
        return number * headings_.all[*column].scale;
    }

    /// Published tables give several sizes, which agree only to their rounding. One is taken.
    void set_size(nbody::Elements& orbit, std::size_t row, double pull) const {
        const double a = value(row, Quantity::semi_major_axis).value_or(0);
        const double q = value(row, Quantity::pericentre_distance).value_or(0);
        // Near a parabola, a·(1 - e) has lost most of its digits.
        if (q != 0 && (a == 0 || orbit.eccentricity > 0.9)) {
            orbit.pericentre_distance = q;
        } else if (a != 0) {
            orbit.semi_major_axis = a;
        } else {
            const double period = value(row, Quantity::period).value_or(0);
            if (period < 0) throw InvalidArgument("the period must not be negative");
            orbit.semi_major_axis = std::cbrt(pull * std::pow(period / (2 * std::numbers::pi), 2));
        }
    }

    const Table& table_;
    const Headings& headings_;
    std::array<std::optional<std::size_t>, static_cast<std::size_t>(Quantity::other)> columns_;
};

std::size_t central_row(const Table& table, const OrbitRows& rows) {
    std::optional<std::size_t> centre;
    for (std::size_t row = 0; row < table.rows(); ++row) {
        if (rows.has_orbit(row)) continue;
        if (centre)
            throw FileError("{}:{}: this body has no a, q or period, and nor has that on line {}. "
                            "Only the central body goes without",
                            table.source(), table.line(row), table.line(*centre));
        centre = row;
    }
    if (!centre)
        throw FileError(
            "{} has orbital elements, but no central body. Add a row with its mass, and "
            "with 0 or nothing for its elements",
            table.source());
    return *centre;
}

void move_to_centre_of_mass(std::span<double> numbers) {
    double mass = 0;
    BodyNumbers moments{};
    for (std::size_t i = 0; i < numbers.size(); i += 8) {
        mass += numbers[i];
        for (std::size_t slot = 1; slot < 7; ++slot)
            moments[slot] += numbers[i] * numbers[i + slot];
    }
    for (std::size_t i = 0; i < numbers.size() && mass > 0; i += 8)
        for (std::size_t slot = 1; slot < 7; ++slot) numbers[i + slot] -= moments[slot] / mass;
}

/// A column with a name that is not known would otherwise be passed over in silence.
std::string what_was_assumed(const Table& table, const Headings& headings) {
    using enum Quantity;
    std::vector<std::string_view> absent;
    const auto look_for = [&](std::string_view name, Quantity first, Quantity last) {
        if (std::ranges::none_of(headings.all, [&](const Heading& heading) {
                return heading.quantity >= first && heading.quantity <= last;
            }))
            absent.push_back(name);
    };
    look_for("e", eccentricity, eccentricity);
    look_for("inc", inclination, inclination);
    look_for("Omega", node, node);
    look_for("omega", argument_of_pericentre, longitude_of_pericentre);
    look_for("M", mean_anomaly, true_longitude);
    std::vector<std::string> unused;
    bool has_bare_degrees = false;
    for (std::size_t column = 0; column < headings.all.size(); ++column) {
        const auto& heading = headings.all[column];
        if (heading.quantity != other)
            has_bare_degrees |=
                heading.quantity >= inclination && heading.unit.empty() && heading.scale != 1;
        else if (unused.size() < 8 &&
                 parse_real(table.text(table.rows() - 1, column), table.decimal_mark()))
            unused.push_back(excerpt(table.header()[column]));
    }
    std::string text = has_bare_degrees ? ", with angles in degrees" : "";
    if (!absent.empty()) text += message(", and {} as 0", join(absent));
    if (!absent.empty() && !unused.empty()) text += message("; made no use of {}", join(unused));
    return text;
}

} // namespace

void read_orbits(const Table& table, const Headings& headings, double G, std::span<double> numbers,
                 const ReadOptions& options) {
    const OrbitRows rows(table, headings);
    const auto centre = central_row(table, rows);
    const nbody::Body primary{.mass = numbers[8 * centre]};
    for (std::size_t row = 0; row < table.rows(); ++row) {
        report_row(options.control, row, table.rows(), table.columns());
        if (row == centre) continue;
        const double mass = numbers[8 * row];
        try {
            const auto body =
                nbody::body_from(rows.elements(row, G * (primary.mass + mass)), mass, primary, G);
            std::ranges::copy(body.position, &numbers[8 * row + 1]);
            std::ranges::copy(body.velocity, &numbers[8 * row + 4]);
        } catch (const InvalidArgument& error) {
            throw FileError("{}:{}: {}", table.source(), table.line(row), error.what());
        }
    }
    move_to_centre_of_mass(numbers);
    if (options.note)
        options.note(
            message("{}: took the orbits as about the body on line {}{}. The origin is the "
                    "centre of mass",
                    table.source(), table.line(centre), what_was_assumed(table, headings)));
}

} // namespace quern::formats
