// A case while it is being read.
#pragma once

#include "formula.hpp"
#include "units.hpp"

#include <quern/formats/flow_case.hpp>

namespace quern::formats::cases {

using lbm::Vector;

inline constexpr std::array<std::string_view, 3> axis_names{"x", "y", "z"};

enum class Bound : std::uint8_t { any, not_negative, positive };

/// A velocity that may differ from place to place.
struct Velocity {
    Vector constant{};
    lbm::VectorField field{};
};

struct Draft {
    Entry root{};
    std::filesystem::path folder{};
    Control control{};
    Constants constants{};
    FlowCase result{};

    /// The domain as it is computed, but with its z as written if it is cut.
    std::optional<Vector> extent{};
    Vector corner{};
    bool is_written_in_3d = false;
    /// The written z of the plane that a flow in two dimensions lies in, and else 0.
    double cut = 0;
    bool has_bodies = false;

    lbm::Flow& flow() { return result.flow; }
    std::size_t dimensions() const { return result.flow.domain.dimensions; }
    const Entry& table(std::string_view name) const { return *root.find(name); }
    double constant(std::string_view name) { return constants.value(name).value_or(0); }
    Vector middle() const;
    void note(std::string text);

    // A number may be a formula or have a unit.
    Formula formula(const Entry& entry, Measure measure, std::string_view variables);
    double number(const Entry& entry, Measure measure, Bound bound = Bound::any);
    std::optional<double> number(const Entry& table, std::string_view key, Measure measure,
                                 Bound bound = Bound::any);
    Index whole(const Entry& entry, Index least, Index most);
    /// Of two or three numbers. `z` stands in for a third.
    Vector vector(const Entry& entry, Measure measure, double z = 0, Bound bound = Bound::any);
    /// The same with z = 0 in two dimensions.
    Vector flow_vector(const Entry& entry, Measure measure);
    /// These throw where they are called for a place at which the formula is no number.
    lbm::ScalarField scalar_field(const Entry& entry, Measure measure);
    Velocity velocity(const Entry& entry);
};

void require_vector(const Entry& entry);

void read_domain(Draft& draft);
/// Their forms and places, which the reference length may need.
void read_bodies(Draft& draft);
void read_body_motions(Draft& draft);
void read_sides(Draft& draft);
/// Defines U, L, rho and nu.
void define_references(Draft& draft);
/// The fluid and the reference.
void read_references(Draft& draft);

lbm::Side::Kind kind_of_side(const Entry& side);
/// The number of a side of the table, or nothing for one that two dimensions ignore.
std::optional<std::size_t> number_of_side(const Draft& draft, const Entry& side);
/// Of a wall or an inlet that gives one.
Velocity velocity_of_side(Draft& draft, const Entry& given, std::size_t side);

/// The least and the most of a placed body's points along a unit vector.
std::array<double, 2> extent_of(const lbm::Body& body, const Vector& direction);

} // namespace quern::formats::cases
