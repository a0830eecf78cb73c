// The fluid, and the speed, length and directions that describe a flow.
#include "draft.hpp"

#include <quern/lbm/vectors.hpp>

namespace quern::formats::cases {
namespace {

/// At 20 °C and one atmosphere.
constexpr std::array<std::string_view, 2> fluid_names{"air", "water"};
constexpr std::array<lbm::Fluid, 2> named_fluids{{{1.204, 1.516e-5}, {998.2, 1.004e-6}}};

std::optional<lbm::Fluid> named_fluid(const Draft& draft) {
    const auto* name = draft.table("fluid").find("name");
    return name ? std::optional(named_fluids[name->index_in(fluid_names)]) : std::nullopt;
}

struct Motion {
    Vector mean{};
    double mean_speed = 0;
    double most_speed = 0;
};

/// Over a side, or else the whole domain. Places where a formula is no number may be solid.
Motion motion_of(const Draft& draft, const Velocity& velocity, std::optional<std::size_t> side) {
    if (!velocity.field)
        return {velocity.constant, lbm::norm(velocity.constant), lbm::norm(velocity.constant)};
    const auto& domain = draft.result.flow.domain;
    const Index along = side ? 64 : 24;
    lbm::Cell counts{along, along, domain.dimensions == 3 ? along : 1};
    if (side) counts[*side / 2] = 1;
    const Index total = counts[0] * counts[1] * counts[2];
    Motion motion;
    for (Index i = 0; i < total; ++i) {
        const lbm::Cell at{i % counts[0], i / counts[0] % counts[1], i / counts[0] / counts[1]};
        Vector point{};
        for (std::size_t axis = 0; axis < domain.dimensions; ++axis) {
            double share =
                (static_cast<double>(at[axis]) + 0.5) / static_cast<double>(counts[axis]);
            if (side && axis == *side / 2) share = static_cast<double>(*side % 2);
            point[axis] = domain.origin[axis] +
                          share * static_cast<double>(domain.cells[axis]) * domain.spacing;
        }
        Vector value{};
        try {
            value = velocity.field(point);
        } catch (const Error&) {
            continue;
        }
        motion.mean = lbm::plus(motion.mean, lbm::scaled(value, 1 / static_cast<double>(total)));
        motion.mean_speed += lbm::norm(value) / static_cast<double>(total);
        motion.most_speed = std::max(motion.most_speed, lbm::norm(value));
    }
    return motion;
}

/// Of the fastest side of a kind.
Motion motion_of_sides(Draft& draft, lbm::Side::Kind kind) {
    Motion fastest;
    for (const auto& table : draft.table("sides").parts) {
        const auto side = number_of_side(draft, table);
        if (!side || kind_of_side(table) != kind) continue;
        const bool is_needed =
            kind == lbm::Side::Kind::inlet && !draft.table("reference").find("speed");
        const auto* given = is_needed ? &table.need("velocity", "1.5") : table.find("velocity");
        if (!given) continue;
        const auto motion = motion_of(draft, velocity_of_side(draft, *given, *side), side);
        if (motion.mean_speed > fastest.mean_speed) fastest = motion;
    }
    return fastest;
}

double usual_speed(Draft& draft) {
    double speed = motion_of_sides(draft, lbm::Side::Kind::inlet).mean_speed;
    if (speed == 0) speed = motion_of_sides(draft, lbm::Side::Kind::wall).most_speed;
    const auto* start = draft.table("start").find("velocity");
    if (speed == 0 && start) speed = motion_of(draft, draft.velocity(*start), {}).most_speed;
    if (speed > 0) return speed;
    draft.table("reference")
        .refuse("needs 'speed', the highest that is expected, since no inlet, wall or start moves");
}

Vector direction_in(Draft& draft, const Entry& entry) {
    const auto given = draft.flow_vector(entry, Measure::none);
    if (!(lbm::norm(given) > 0)) entry.refuse("must not be 0 in the flow's dimensions");
    return lbm::scaled(given, 1 / lbm::norm(given));
}

/// Found without any formula of a velocity, since that may need the reference length.
Vector rough_flow_direction(Draft& draft) {
    if (const auto* drag = draft.table("reference").find("drag_direction"))
        return direction_in(draft, *drag);
    Vector direction{};
    for (const auto kind : {lbm::Side::Kind::inlet, lbm::Side::Kind::outlet})
        for (const auto& table : draft.table("sides").parts) {
            const auto side = number_of_side(draft, table);
            if (!side || kind_of_side(table) != kind) continue;
            direction[*side / 2] = kind == lbm::Side::Kind::inlet && *side % 2 == 1 ? -1 : 1;
            return direction;
        }
    if (const auto* force = draft.table("fluid").find("acceleration"))
        for (std::size_t axis = 0; axis < std::min(force->parts.size(), draft.dimensions());
             ++axis) {
            if (force->parts[axis].text.empty() && force->parts[axis].number == 0) continue;
            direction[axis] = 1;
            return direction;
        }
    return {1, 0, 0};
}

/// Upwards, or along x for a flow that is itself vertical.
Vector across(const Vector& drag) {
    const Vector up = std::abs(drag[1]) > 1 - 1e-9 ? Vector{1, 0, 0} : Vector{0, 1, 0};
    const auto lift = lbm::minus(up, lbm::scaled(drag, lbm::dot(up, drag)));
    return lbm::scaled(lift, 1 / lbm::norm(lift));
}

/// The lesser of its two sizes across the flow.
double width_of(const Draft& draft, lbm::Body body, const Vector& drag) {
    // There a diameter comes out without rounding.
    body.position = {};
    const auto size = [&](const Vector& direction) {
        const auto [least, most] = extent_of(body, direction);
        return most - least;
    };
    const auto lift = across(drag);
    return draft.dimensions() == 2 ? size(lift)
                                   : std::min(size(lift), size(lbm::cross(drag, lift)));
}

double usual_length(Draft& draft) {
    const auto& bodies = draft.flow().bodies;
    auto body = std::ranges::find(bodies, false, &lbm::Body::is_duct);
    if (bodies.empty()) return draft.constant("Ly");
    if (body == bodies.end()) body = bodies.begin();
    if (std::holds_alternative<lbm::Outline>(body->form)) return body->scale;
    const double width = width_of(draft, *body, rough_flow_direction(draft));
    if (body->is_duct && width > draft.constant("Ly")) return draft.constant("Ly");
    return width > 0 && width < lbm::endless ? width : draft.constant("Ly");
}

std::optional<double> viscosity_of(Draft& draft) {
    const auto& table = draft.table("fluid");
    if (const auto reynolds = draft.number(table, "reynolds", Measure::none, Bound::positive)) {
        const auto speed = draft.constants.value("U");
        const auto length = draft.constants.value("L");
        return speed && length ? std::optional(*speed * *length / *reynolds) : std::nullopt;
    }
    if (const auto dynamic =
            draft.number(table, "dynamic_viscosity", Measure::dynamic_viscosity, Bound::positive)) {
        if (!table.find("name")) table.need("density", "998, beside a dynamic viscosity");
        const auto density = draft.constants.value("rho");
        return density ? std::optional(*dynamic / *density) : std::nullopt;
    }
    if (const auto fluid = named_fluid(draft); fluid && !table.find("viscosity"))
        return fluid->viscosity;
    return draft.number(table.need("viscosity", "1.5e-5, or name = \"air\", or reynolds = 100"),
                        Measure::viscosity, Bound::positive);
}

Vector usual_drag_direction(Draft& draft) {
    const auto inflow = motion_of_sides(draft, lbm::Side::Kind::inlet);
    if (lbm::norm(inflow.mean) > 1e-6 * inflow.mean_speed)
        return lbm::scaled(inflow.mean, 1 / lbm::norm(inflow.mean));
    const auto& force = draft.flow().acceleration;
    const bool has_inlet =
        std::ranges::count(draft.flow().sides, lbm::Side::Kind::inlet, &lbm::Side::kind) > 0;
    if (!has_inlet && lbm::norm(force) > 0) return lbm::scaled(force, 1 / lbm::norm(force));
    return rough_flow_direction(draft);
}

} // namespace

void define_references(Draft& draft) {
    const auto define = [&](const char* name, const char* key, Measure measure,
                            double (*usual)(Draft&)) {
        draft.constants.define(name, [&draft, key, measure, usual] {
            const auto given =
                draft.number(draft.table("reference"), key, measure, Bound::positive);
            return given || !draft.has_bodies ? given : usual(draft);
        });
    };
    define("U", "speed", Measure::speed, usual_speed);
    define("L", "length", Measure::length, usual_length);
    draft.constants.define("nu", [&draft] { return viscosity_of(draft); });
    draft.constants.define("rho", [&draft] {
        return draft.number(draft.table("fluid"), "density", Measure::density, Bound::positive)
            .value_or(named_fluid(draft).value_or(lbm::Fluid{}).density);
    });
}

void read_references(Draft& draft) {
    auto& flow = draft.flow();
    flow.reference.speed = draft.constant("U");
    flow.reference.length = draft.constant("L");
    flow.fluid = {draft.constant("rho"), draft.constant("nu")};
    if (const auto* acceleration = draft.table("fluid").find("acceleration"))
        flow.acceleration = draft.flow_vector(*acceleration, Measure::acceleration);
    const auto* drag = draft.table("reference").find("drag_direction");
    const auto* lift = draft.table("reference").find("lift_direction");
    flow.reference.drag_direction = drag ? direction_in(draft, *drag) : usual_drag_direction(draft);
    flow.reference.lift_direction =
        lift ? direction_in(draft, *lift) : across(flow.reference.drag_direction);
}

} // namespace quern::formats::cases
