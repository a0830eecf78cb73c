#include "lbm/setup/warnings.hpp"

#include <quern/lbm/vectors.hpp>

#include <cmath>

namespace quern::lbm {
namespace {

using Warning = std::optional<std::string>;

Warning viscosity_warning(const Flow& flow, const Setup& setup, double highest_speed) {
    const auto& scheme = setup.scheme;
    const double reynolds = highest_speed * setup.dx / flow.fluid.viscosity;
    const double limit = stable_cell_reynolds(scheme);
    if (reynolds <= limit) return {};
    const bool is_regularised = scheme.collision == Collision::regularised;
    return message("the run {} go unstable: a cell's Reynolds number is {}, and {} is safe up to "
                   "{}. Take {} times as many cells on each axis, or set {}",
                   reynolds > 4 * limit ? "is likely to" : "may", rounded(reynolds),
                   collision_names[static_cast<std::size_t>(scheme.collision)], limit,
                   rounded(reynolds / limit),
                   is_regularised ? "method.smagorinsky=0.1" : "method.collision=regularised");
}

Warning outlet_warning(const Flow& flow, const Setup& setup) {
    const auto& scheme = setup.scheme;
    if (scheme.collision != Collision::bgk || scheme.lattice != Lattice::d3q19 ||
        scheme.viscosity > 0.005 ||
        std::ranges::count(flow.sides, Side::Kind::outlet, &Side::kind) == 0)
        return {};
    return "the run is likely to go unstable: at so low a viscosity, bgk does not hold beside an "
           "outlet. Set method.collision=regularised";
}

Warning opening_warning(const Flow& flow, const Setup& setup) {
    if (flow.reference.speed * setup.dx / flow.fluid.viscosity <= 10) return {};
    double inflow = 0;
    for (std::size_t index = 0; index < 2 * flow.domain.dimensions; ++index) {
        const auto& side = flow.sides[index];
        if (side.kind == Side::Kind::outlet && side.absorbs)
            return message("at so low a viscosity, the outlet on the {} side may feed sound across "
                           "the stream instead of absorbing it: leave out `absorbs`",
                           side_names[index]);
        if (side.kind == Side::Kind::inlet)
            inflow += side.velocity[index / 2] * (index % 2 == 0 ? 1 : -1);
    }
    if (inflow >= 0) return {};
    return "the run may go unstable: the inlets draw fluid out, so that it enters by an outlet. "
           "Let it enter by an inlet";
}

Warning gravity_warning(const Flow& flow, const Setup& setup) {
    for (std::size_t axis = 0; axis < flow.domain.dimensions; ++axis) {
        const double excess =
            3 * std::abs(setup.scheme.force[axis]) * static_cast<double>(flow.domain.cells[axis]);
        if (setup.scheme.is_periodic(axis) || excess <= 0.5) continue;
        return message("the run is likely to go unstable: the acceleration builds up {} Pa across "
                       "the domain, which is much for a speed of {} m/s. In a fluid of one density "
                       "gravity moves nothing, so leave it out",
                       rounded(excess * setup.pressure_unit()), rounded(flow.reference.speed));
    }
    return {};
}

Warning speed_warning(const Setup& setup) {
    if (setup.peak_mach <= 0.35) return {};
    return message("the flow will reach about Mach {} on the lattice, where it is {}. Set "
                   "method.mach={} or less",
                   rounded(setup.peak_mach),
                   setup.peak_mach > 0.5 ? "likely to go unstable" : "no longer incompressible",
                   rounded(setup.mach * 0.25 / setup.peak_mach));
}

Warning pressure_warning(const Flow& flow, const Setup& setup) {
    double highest = 0;
    for (const auto& side : std::span(flow.sides).first(2 * flow.domain.dimensions))
        if (side.kind == Side::Kind::outlet && !side.modulation)
            highest = std::max(highest, std::abs(side.pressure - setup.base_pressure));
    const double excess = highest / setup.pressure_unit();
    if (excess <= 0.3) return {};
    return message("the run may go unstable: the outlets differ by {} Pa, which is much for a "
                   "reference speed of {} m/s. Give the speed that they drive, or set "
                   "method.mach={} or less",
                   rounded(2 * highest), rounded(flow.reference.speed),
                   rounded(setup.mach * std::sqrt(0.1 / excess)));
}

Warning relaxation_warning(const Setup& setup) {
    const double time = setup.relaxation_time();
    if (time <= (setup.scheme.collision == Collision::trt ? 4 : 2)) return {};
    return message("at a relaxation time of {} the result is inexact. Set method.mach={} or less",
                   rounded(time), rounded(setup.mach * 0.75 / (time - 0.5)));
}

Warning resolution_warning(const Flow& flow, const Setup& setup) {
    const double cells = flow.reference.length / setup.dx;
    if (cells >= 7.5) return {};
    return message("the reference length is only {} cells long, so the result is rough. Forces "
                   "need 16 to 40",
                   rounded(cells));
}

Warning storage_warning(const Flow& flow, const Setup& setup) {
    const auto& scheme = setup.scheme;
    if (scheme.storage != Storage::half) return {};
    const double passage = flow.reference.length / flow.reference.speed / setup.dt;
    if (!scheme.has_force()) {
        if (passage <= 1000) return {};
        return message("the flow takes {} steps to pass the reference length, and 16-bit storage "
                       "rounds such slow changes away: speeds and forces may be off by 5% or more",
                       std::llround(passage));
    }
    const double share = norm(scheme.force) * setup.speed_unit() / flow.reference.speed;
    if (share >= 0x1p-8) return {};
    return message("a step's acceleration is only {} of the reference speed, so 16-bit storage "
                   "rounds much of it away, and the flow comes out wrong. Set method.storage=full",
                   rounded(share));
}

} // namespace

double stable_cell_reynolds(const Scheme& scheme) {
    const bool has_eddies = scheme.smagorinsky > 0;
    if (scheme.collision == Collision::regularised) return has_eddies ? endless : 100;
    const bool is_damped =
        scheme.collision == Collision::trt && scheme.magic <= 3 * scheme.viscosity;
    return (scheme.lattice == Lattice::d2q9 || is_damped ? 10 : 5) * (has_eddies ? 2 : 1);
}

std::vector<std::string> warnings_of(const Flow& flow, const Setup& setup, double highest_speed) {
    std::vector<std::string> warnings;
    for (const auto& warning :
         {viscosity_warning(flow, setup, highest_speed), outlet_warning(flow, setup),
          opening_warning(flow, setup), gravity_warning(flow, setup), speed_warning(setup),
          pressure_warning(flow, setup), relaxation_warning(setup), resolution_warning(flow, setup),
          storage_warning(flow, setup)})
        if (warning) warnings.push_back(*warning);
    return warnings;
}

} // namespace quern::lbm
