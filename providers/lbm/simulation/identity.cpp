#include "lbm/simulation/identity.hpp"

#include <cmath>

namespace quern::lbm::simulation {
namespace {

/// Another machine's sines may differ in their last digits, so nothing is compared by its bits.
bool are_alike(const std::vector<double>& a, const std::vector<double>& b) {
    return std::ranges::equal(a, b, [](double x, double y) {
        return std::abs(x - y) <= 1e-10 * std::max(std::abs(x), std::abs(y));
    });
}

/// From 1 to 2, and scattered over the keys by Fibonacci hashing.
double scatter(std::uint64_t key) {
    key *= 0x9E3779B97F4A7C15U;
    key = (key ^ key >> 32U) * 0x9E3779B97F4A7C15U;
    return 1 + static_cast<double>(key >> 40U) / (1U << 24U);
}

/// Two sums of one sign, which lose no digits.
void add_to_digest(std::vector<double>& sums, Index key, double value) {
    const double weight = scatter(static_cast<std::uint64_t>(key));
    sums[0] += weight * std::abs(value);
    sums[1] += weight * (2 * std::abs(value) + value);
}

std::vector<double> digest_on_side(const Domain& domain, std::size_t side,
                                   const VectorField& field) {
    const std::size_t axis = side / 2;
    auto layer = domain.whole();
    layer.end[axis] = 1;
    std::vector<double> sums{0, 0};
    Index key = 0;
    for_each_cell(layer, [&](const Cell& cell) {
        auto point = domain.centre(cell);
        point[axis] =
            domain.origin[axis] +
            (side % 2 == 0 ? 0 : static_cast<double>(domain.cells[axis]) * domain.spacing);
        // A formula need only hold where there is fluid.
        for (const double part : field(point))
            add_to_digest(sums, ++key, std::isfinite(part) ? part : 0);
    });
    return sums;
}

template <class Names, class Choice> std::string name_of(const Names& names, Choice choice) {
    return std::string(names.at(static_cast<std::size_t>(choice)));
}

} // namespace

Identity::Identity(const Flow& flow, const Setup& setup) {
    const auto& domain = flow.domain;
    const auto& scheme = setup.scheme;
    const auto text = [&](const std::string& key, std::string title, std::string value) {
        facts_.push_back({key, std::move(title), std::move(value)});
    };
    const auto numbers = [&](const Vector& vector) {
        return std::vector(vector.begin(), vector.begin() + domain.dimensions);
    };
    text("cells", "the count of cells",
         join(std::span(domain.cells).first(domain.dimensions), " x "));
    add("spacing", "the spacing", {setup.dx});
    add("origin", "the origin", numbers(domain.origin));
    text("lattice", "the lattice", name_of(lattice_names, scheme.lattice));
    add("viscosity", "the viscosity", {flow.fluid.viscosity});
    add("density", "the density", {flow.fluid.density});
    add("acceleration", "the acceleration", numbers(flow.acceleration));
    for (std::size_t side = 0; side < 2 * domain.dimensions; ++side) add_side(flow, side);
    text("bodies", "the count of bodies", to_text(flow.bodies.size()));
    add("reference.speed", "the reference speed", {flow.reference.speed});
    add("reference.length", "the reference length", {flow.reference.length});
    add("reference.drag", "the direction of drag", numbers(flow.reference.drag_direction));
    add("reference.lift", "the direction of lift", numbers(flow.reference.lift_direction));
    add("time_step", "the time step", {setup.dt});
    text("collision", "the collision", name_of(collision_names, scheme.collision));
    if (scheme.collision == Collision::trt) add("magic", "the magic number", {scheme.magic});
    add("smagorinsky", "Smagorinsky's constant", {scheme.smagorinsky});
    text("ramp", "the ramp", message("{} steps", setup.ramp_steps));
}

void Identity::add(const std::string& key, std::string title, std::vector<double> numbers) {
    facts_.push_back({key, std::move(title), std::move(numbers)});
}

void Identity::add_side(const Flow& flow, std::size_t index) {
    const auto& side = flow.sides[index];
    const auto key = name_of(side_names, index);
    const auto title = [&](const char* what) {
        return message("the {} of the {} side", what, key);
    };
    facts_.push_back({key, message("the {} side", key), name_of(side_kind_names, side.kind)});
    if (side.kind == Side::Kind::outlet) {
        add(key + ".pressure", title("pressure"), {side.pressure});
        facts_.push_back({key + ".absorbs", title("absorbing"), to_text(side.absorbs)});
    }
    if (side.kind != Side::Kind::wall && side.kind != Side::Kind::inlet) return;
    facts_.push_back({key + ".profile", title("profile"),
                      side.velocity_at ? "a formula" : name_of(profile_names, side.profile)});
    if (side.velocity_at)
        facts_.push_back({key + ".velocity", title("velocity"),
                          digest_on_side(flow.domain, index, side.velocity_at), true});
    else
        add(key + ".velocity", title("velocity"), {side.velocity.begin(), side.velocity.end()});
}

void Identity::add_bodies(const Flow& flow, std::span<const Link> links) {
    std::vector<std::vector<double>> shapes(side_count + flow.bodies.size(), {0, 0});
    for (const auto& link : links)
        add_to_digest(shapes[link.group], link.cell * 32 + link.direction, 1 + link.fraction);
    for (std::size_t k = 0; k < flow.bodies.size(); ++k) {
        const auto& body = flow.bodies[k];
        const auto title = [&](const char* what) {
            return message("the {} of the body '{}'", what, body.name);
        };
        const auto key = message("body.{}.", k);
        add(key + "position", title("position"), {body.position.begin(), body.position.end()});
        add(key + "velocity", title("velocity"), {body.velocity.begin(), body.velocity.end()});
        add(key + "spin", title("spin"), {body.spin.begin(), body.spin.end()});
        facts_.push_back({key + "shape", title("shape"), shapes[side_count + k], true});
    }
}

void Identity::add_past(const Scene& scene, Index step) {
    constexpr Index times = 61;
    for (std::size_t side = 0; side < 2 * scene.dimensions(); ++side) {
        const auto& modulation = scene.flow.sides[side].modulation;
        std::vector<double> sums{0, 0};
        for (Index k = 1; k <= times && step > 0; ++k) {
            const Index past =
                step - 1 - (step - 1) / times * (k - 1) - (step - 1) % times * (k - 1) / times;
            add_to_digest(
                sums, k,
                modulation ? modulation((static_cast<double>(past) + 0.5) * scene.setup.dt) : 1);
        }
        facts_.push_back({message("modulation.{}", side),
                          message("the modulation so far of the {} side", side_names[side]), sums,
                          true});
    }
}

void Identity::save(SavedState& state, const Device& host) const {
    for (const auto& fact : facts_) {
        auto& item = state.items["flow." + fact.key];
        if (const auto* numbers = std::get_if<std::vector<double>>(&fact.value))
            item = Tensor::from(*numbers, {std::ssize(*numbers)}, host);
        else
            item = std::get<std::string>(fact.value);
    }
}

void Identity::require_same(const SavedState& state) const {
    for (const auto& fact : facts_) {
        const auto refuse = [&](const std::string& there, const std::string& here) {
            throw InvalidArgument(
                "{} is of another flow: {} {}. Resume it with the case that "
                "wrote it, or start afresh",
                state.source, fact.title,
                fact.is_digest ? "differs" : message("is {} there, and {} here", there, here));
        };
        const auto key = "flow." + fact.key;
        if (const auto* numbers = std::get_if<std::vector<double>>(&fact.value)) {
            const auto saved = state.tensor(key, f64, {std::ssize(*numbers)}).to_vector<double>();
            if (!are_alike(saved, *numbers)) refuse(join(saved), join(*numbers));
        } else if (state.get<std::string>(key) != std::get<std::string>(fact.value)) {
            refuse(state.get<std::string>(key), std::get<std::string>(fact.value));
        }
    }
}

} // namespace quern::lbm::simulation
