#include "nbody/simulation/checks.hpp"

#include "nbody/arguments.hpp"
#include "nbody/simulation/rows.hpp"

namespace quern::nbody::simulation {
namespace {

template <class Choice>
void require_among(Choice choice, std::span<const std::string_view> names, std::string_view name) {
    if (static_cast<std::size_t>(choice) >= names.size())
        throw InvalidArgument("there is no {} number {}. Choose from: {}", name,
                              static_cast<int>(choice), join(names));
}

void require_sizes(const Tensor& tensor, std::string_view name, Index first_id) {
    if (!tensor.is_defined()) return;
    const auto values = tensor.to_vector<double>();
    if (const auto bad = std::ranges::find_if_not(values, is_a_size); bad != values.end())
        require_size(*bad, message("the {} of the body with id {}", name,
                                   first_id + (bad - values.begin())));
}

std::optional<Index> first_row_not_finite(const Tensor& tensor) {
    const Rows rows(tensor);
    for (Index i = 0, n = rows.count(); i < n; ++i)
        if (!is_finite(rows[i])) return i;
    return {};
}

void check_types(const Bodies& bodies) {
    if (!bodies.masses.is_defined() || !bodies.positions.is_defined() ||
        !bodies.velocities.is_defined())
        throw InvalidArgument("bodies need masses, positions and velocities. For none at all, "
                              "give bodies_from({})",
                              "{}");
    const auto dtype = bodies.masses.dtype();
    if (dtype != f32 && dtype != f64)
        throw InvalidArgument("bodies must be of f32 or f64, not {}", dtype);
    for (const auto* other : {&bodies.positions, &bodies.velocities, &bodies.radii}) {
        if (!other->is_defined()) continue;
        if (other->dtype() != dtype || other->device() != bodies.masses.device())
            throw InvalidArgument(
                "the bodies' tensors must have one type and device, not {} on {} and {} on {}",
                dtype, bodies.masses.device().id(), other->dtype(), other->device().id());
    }
}

} // namespace

void check_options(const SimulationOptions& options) {
    require_among(options.integrator, integrator_names, "integrator");
    require_among(options.summation, summation_names, "summation");
    require_among(options.encounters.action, encounter_names, "action on encounters");
    require_among(options.escapes.action, escape_names, "action on escapes");
    require_finite(options.gravity.G, "G");
    require_finite(options.dt, "the time step");
    require_finite(options.time, "the starting time");
    require_size(options.gravity.softening, "the softening");
    require_size(options.opening_angle, "the opening angle");
    require_size(options.accuracy.value_or(0), "the accuracy");
    require_size(options.encounters.distance, "the distance of an encounter");
    require_size(options.escapes.distance, "the distance of an escape");
    if (options.integrator == Integrator::hermite && options.summation == Summation::tree)
        throw InvalidArgument("hermite needs jerks, which the tree does not give: take direct "
                              "summation, or another integrator");
    for (const auto& force : options.forces)
        if (!force.on_host && !force.on_tensors)
            throw InvalidArgument("the force '{}' has no function: give on_host or on_tensors",
                                  force.name);
    if (options.dt != 0) check_step_moves(options.time, options.dt);
}

void check_bodies(const Bodies& bodies, Index first_id) {
    check_types(bodies);
    check_shapes(bodies);
    require_sizes(bodies.masses, "mass", first_id);
    require_sizes(bodies.radii, "radius", first_id);
    if (const auto row = first_lost_row(bodies))
        throw InvalidArgument("the body with id {} has a position or velocity that is not a "
                              "finite number of {}",
                              first_id + *row, bodies.masses.dtype());
}

void check_step_moves(double time, double dt) {
    if (std::abs(time) + std::abs(dt) == std::abs(time))
        throw InvalidArgument("a step of {} is too small to move the time at {}: take a larger one",
                              dt, time);
}

std::optional<Index> first_lost_row(const Bodies& bodies) {
    const auto row = first_row_not_finite(bodies.positions);
    return row ? row : first_row_not_finite(bodies.velocities);
}

} // namespace quern::nbody::simulation
