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
    for (std::size_t side = 0; side < 2 * domain.dimensions; ++side)
        text(name_of(side_names, side), message("the {} side", side_names[side]),
             name_of(side_kind_names, flow.sides[side].kind));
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

void Identity::add_walls(const Scene& scene, std::span<const Link> links) {
    const std::size_t groups = side_count + scene.flow.bodies.size();
    std::vector<std::vector<double>> shapes(groups, {0, 0});
    std::vector<std::vector<double>> drives(groups, {0, 0});
    for (const auto& link : links) {
        const double weight = scatter(static_cast<std::uint64_t>(link.cell * 32 + link.direction));
        shapes[link.group][0] += weight;
        shapes[link.group][1] += weight * link.fraction;
        // Sums of one sign lose no digits.
        drives[link.group][0] += weight * std::abs(link.drive);
        drives[link.group][1] += weight * (2 * std::abs(link.drive) + link.drive);
    }
    // A body that meets a side changes that side's links too, so it is named first.
    for (std::size_t group = groups; group-- > 0;) {
        const auto name = group < side_count ? message("the {} side", side_names[group])
                                             : message("the body '{}'",
                                                       scene.flow.bodies[group - side_count].name);
        facts_.push_back(
            {message("shape.{}", group),
             (group < side_count ? "the boundary at " : "the shape or place of ") + name,
             shapes[group], true});
        facts_.push_back(
            {message("drive.{}", group),
             (group < side_count ? "the velocity or pressure of " : "the motion of ") + name,
             drives[group], true});
    }
}

void Identity::add_past(const Scene& scene, Index step) {
    constexpr Index times = 61;
    for (std::size_t side = 0; side < 2 * scene.dimensions(); ++side) {
        std::vector<double> sums{0, 0};
        for (Index k = 1; k <= times && step > 0; ++k) {
            const Index past =
                step - 1 - (step - 1) / times * (k - 1) - (step - 1) % times * (k - 1) / times;
            const double scale = scale_of(scene.flow, scene.setup, static_cast<Index>(side), past);
            sums[0] += scatter(static_cast<std::uint64_t>(k)) * std::abs(scale);
            sums[1] += scatter(static_cast<std::uint64_t>(k)) * (2 * std::abs(scale) + scale);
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
