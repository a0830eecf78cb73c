#include "draft.hpp"
#include "text.hpp"

#include <quern/lbm/vectors.hpp>

#include <cmath>

namespace quern::formats::cases {
namespace {

using SideKind = lbm::Side::Kind;

Vector inwards(std::size_t side) {
    Vector normal{};
    normal[side / 2] = side % 2 == 0 ? 1 : -1;
    return normal;
}

void read_side_velocity(Draft& draft, const Entry& table, std::size_t number, lbm::Side& side) {
    const auto* given = table.find("velocity");
    if (!given) {
        if (side.kind == SideKind::wall) return;
        if (!draft.table("reference").find("speed")) table.need("velocity", "1.5");
        side.velocity = lbm::scaled(inwards(number), draft.constant("U"));
        return;
    }
    if (side.kind == SideKind::wall) {
        require_vector(*given);
        const auto axis = number / 2;
        const auto across = axis < given->parts.size()
                                ? draft.formula(given->parts[axis], Measure::speed, "xyz")
                                : Formula();
        if (!across.is_constant() || across() != 0)
            given->refuse("must have 0 as its {}: a wall moves along itself. Fluid enters by an "
                          "inlet",
                          axis_names[axis]);
    }
    auto velocity = velocity_of_side(draft, *given, number);
    side.velocity = velocity.constant;
    side.velocity_at = std::move(velocity.field);
}

std::function<double(double)> modulation_of(Draft& draft, const Entry& entry) {
    return [made = draft.formula(entry, Measure::none, "t"), entry](double time) {
        const double value = made({time, 0, 0});
        if (!std::isfinite(value))
            entry.refuse("{} is no finite number at t = {}", entry.shown(), rounded(time));
        return value;
    };
}

lbm::Side side_of(Draft& draft, const Entry& table, std::size_t number) {
    constexpr std::array<std::string_view, 5> keys{"type", "type velocity modulation", "type",
                                                   "type velocity profile modulation",
                                                   "type pressure absorbs modulation"};
    lbm::Side side{.kind = kind_of_side(table)};
    const auto kind = static_cast<std::size_t>(side.kind);
    table.allow_only(keys[kind], message("a side of the type '{}'", lbm::side_kind_names[kind]));
    if (side.kind == SideKind::wall || side.kind == SideKind::inlet)
        read_side_velocity(draft, table, number, side);
    if (const auto* profile = table.find("profile")) {
        side.profile = profile->choice<lbm::Profile>(lbm::profile_names);
        if (side.velocity_at && side.profile != lbm::Profile::uniform)
            profile->refuse("cannot shape a velocity that is a formula of x, y or z: keep one");
    }
    side.pressure = draft.number(table, "pressure", Measure::pressure).value_or(0);
    if (const auto* absorbs = table.find("absorbs")) side.absorbs = absorbs->flag();
    if (const auto* modulation = table.find("modulation"))
        side.modulation = modulation_of(draft, *modulation);
    return side;
}

} // namespace

SideKind kind_of_side(const Entry& side) {
    const auto& type = side.need("type", "\"wall\"");
    // The nearest name to the first of these would be its opposite.
    if (has_word("no-slip no_slip noslip", lower_case(type.text)) || type.text == "no slip")
        return SideKind::wall;
    if (has_word("free-slip free_slip symmetry", lower_case(type.text))) return SideKind::slip;
    return type.choice<SideKind>(lbm::side_kind_names);
}

std::optional<std::size_t> number_of_side(const Draft& draft, const Entry& side) {
    const std::size_t number =
        std::ranges::find(lbm::side_names, side.key) - lbm::side_names.begin();
    return number < 2 * draft.dimensions() ? std::optional(number) : std::nullopt;
}

Velocity velocity_of_side(Draft& draft, const Entry& given, std::size_t side) {
    if (given.is(Entry::Kind::list)) return draft.velocity(given);
    const auto normal = inwards(side);
    const auto speed = draft.formula(given, Measure::speed, "xyz");
    if (speed.is_constant()) return {lbm::plus({}, lbm::scaled(normal, speed()))};
    return {.field = [normal, field = draft.scalar_field(given, Measure::speed)](
                         const Vector& position) { return lbm::scaled(normal, field(position)); }};
}

void read_sides(Draft& draft) {
    const auto& tables = draft.table("sides");
    auto& sides = draft.flow().sides;
    for (const auto& table : tables.parts) {
        kind_of_side(table);
        if (const auto number = number_of_side(draft, table))
            sides[*number] = side_of(draft, table, *number);
    }
    for (std::size_t side = 0; side < lbm::side_count; ++side) {
        if (sides[side].kind == SideKind::periodic || sides[side ^ 1U].kind != SideKind::periodic)
            continue;
        const auto name = lbm::side_names[side];
        const auto opposite = lbm::side_names[side ^ 1U];
        const auto* periodic = tables.find(opposite);
        if (periodic) periodic->refuse("is periodic, so {} must be periodic too", name);
        tables.find(name)->refuse("is not periodic, so {} needs a type too: a side that is left "
                                  "out is periodic",
                                  opposite);
    }
}

} // namespace quern::formats::cases
