#include "lbm/setup/checks.hpp"
#include "lbm/setup/pressures.hpp"
#include "lbm/setup/speeds.hpp"
#include "lbm/setup/warnings.hpp"

#include <quern/lbm/vectors.hpp>

#include <cmath>
#include <numbers>

namespace quern::lbm {
namespace {

constexpr double sound_speed = std::numbers::inv_sqrt3;

/// The error of compressibility goes with the square of the Mach number, and the time with its
/// inverse. Between open sides, sound adds to it. A slow flow is bound by the relaxation time.
double usual_time_step(const Flow& flow, double highest_speed) {
    const bool is_open = std::ranges::count(std::span(flow.sides).first(2 * flow.domain.dimensions),
                                            Side::Kind::outlet, &Side::kind) > 0;
    const double highest_mach = is_open ? 0.1 : 0.15;
    constexpr double highest_viscosity = 0.25;
    const double dx = flow.domain.spacing;
    return std::min(highest_mach * sound_speed * dx / highest_speed,
                    highest_viscosity * dx * dx / flow.fluid.viscosity);
}

Scheme scheme_of(const Flow& flow, double dt, double highest_speed) {
    const auto& method = flow.method;
    const double dx = flow.domain.spacing;
    const double cell_reynolds = highest_speed * dx / flow.fluid.viscosity;
    Scheme scheme;
    scheme.lattice =
        method.lattice.value_or(flow.domain.dimensions == 2 ? Lattice::d2q9 : Lattice::d3q19);
    scheme.storage = method.storage;
    scheme.viscosity = flow.fluid.viscosity * dt / (dx * dx);
    // 3/16 places walls exactly, but at a low viscosity it leaves the odd moments hardly damped.
    scheme.magic = method.magic.value_or(std::min(3. / 16, 3 * scheme.viscosity));
    const auto holds = [&] { return cell_reynolds <= stable_cell_reynolds(scheme); };
    scheme.collision = method.collision.value_or(Collision::trt);
    if (!method.collision && !method.magic && !holds()) scheme.collision = Collision::regularised;
    const bool needs_eddies =
        !method.collision && scheme.collision == Collision::regularised && !holds();
    scheme.smagorinsky = method.smagorinsky.value_or(needs_eddies ? 0.1 : 0);
    scheme.force = scaled(flow.acceleration, dt * dt / dx);
    scheme.periodic = flow.periodic_axes();
    scheme.groups = group_of_body(flow.bodies.size());
    return scheme;
}

/// Fluid at rest that is pushed at once rings with sound. The ramp's push is a Hann window,
/// and one of two periods of the lowest note between an inlet and an outlet excites no note at all.
double usual_ramp_steps(const Flow& flow) {
    if (flow.start.velocity) return 0;
    Index length = 0;
    for (std::size_t index = 0; index < 2 * flow.domain.dimensions; ++index)
        if (const auto kind = flow.sides[index].kind;
            kind == Side::Kind::inlet || kind == Side::Kind::outlet)
            length = std::max(length, flow.domain.cells[index / 2]);
    return 8 * static_cast<double>(length) / sound_speed;
}

} // namespace

Setup set_up(const Flow& flow) {
    require_sense(flow);
    const auto& method = flow.method;
    const double highest_speed = highest_given_speed(flow);
    Setup setup;
    setup.dx = flow.domain.spacing;
    setup.dt = method.mach ? *method.mach * sound_speed * setup.dx / flow.reference.speed
                           : usual_time_step(flow, highest_speed);
    setup.density = flow.fluid.density;
    setup.base_pressure = base_pressure_of(flow);
    setup.scheme = scheme_of(flow, setup.dt, highest_speed);
    if (!std::isnormal(setup.dt) || !std::isnormal(setup.force_unit()) ||
        !std::isnormal(setup.scheme.viscosity))
        throw InvalidArgument("the flow's sizes are out of all proportion: cells of {} m give a "
                              "time step of {} s",
                              setup.dx, setup.dt);
    setup.mach = flow.reference.speed / setup.speed_unit() / sound_speed;
    // Fluid speeds up on its way round an obstacle.
    const bool has_obstacle = !std::ranges::all_of(flow.bodies, &Body::is_duct);
    setup.peak_mach = setup.mach * highest_speed / flow.reference.speed * (has_obstacle ? 1.5 : 1);
    const double ramp = method.ramp ? *method.ramp / setup.dt : usual_ramp_steps(flow);
    setup.ramp_steps = std::llround(std::min(ramp, 1e18));
    setup.warnings = warnings_of(flow, setup, highest_speed);
    return setup;
}

double bytes_needed(const Flow& flow, const Setup& setup, DType dtype) {
    const VelocitySet set(setup.scheme.lattice);
    const auto cells = static_cast<double>(flow.domain.whole().size());
    double padded = 1;
    double links = 0;
    for (std::size_t axis = 0; axis < set.dimensions(); ++axis) {
        const auto count = static_cast<double>(flow.domain.cells[axis]);
        padded *= count + (axis == 0 ? 12 : 2);
        if (setup.scheme.is_periodic(axis)) continue;
        for (std::size_t direction = 0; direction < set.size(); ++direction)
            links += set[direction][axis] != 0 ? cells / count : 0;
    }
    const auto number = static_cast<double>(dtype.size());
    const double population = setup.scheme.storage == Storage::half ? 2 : number;
    const double averages = flow.watch.average_from ? 12 * number : 0;
    return padded * static_cast<double>(set.size()) * population + cells * (2 + averages) +
           links * 16;
}

double scale_of(const Flow& flow, const Setup& setup, Index group, Index step) {
    // Populations meet a wall halfway through the step.
    const double steps = static_cast<double>(step) + 0.5;
    double scale = 1;
    if (step < setup.ramp_steps) {
        const double angle = 2 * std::numbers::pi * steps / static_cast<double>(setup.ramp_steps);
        scale = (angle - std::sin(angle)) / (2 * std::numbers::pi);
    }
    const auto side = static_cast<std::size_t>(group);
    if (side >= side_count || !flow.sides[side].modulation) return scale;
    const double factor = flow.sides[side].modulation(steps * setup.dt);
    if (!std::isfinite(factor))
        throw InvalidArgument("the modulation of the {} side is {} at the time {} s",
                              side_names[side], factor, steps * setup.dt);
    const auto& driven = flow.sides[side];
    return scale * (factor - (is_pulsing(driven) ? setup.base_pressure / driven.pressure : 0));
}

} // namespace quern::lbm
