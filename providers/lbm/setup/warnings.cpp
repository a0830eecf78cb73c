#include "lbm/setup/warnings.hpp"

#include <cmath>

namespace quern::lbm {
namespace {

std::optional<std::string> viscosity_warning(const Flow& flow, const Setup& setup) {
    const auto& scheme = setup.scheme;
    const double reynolds = flow.reference.speed * setup.dx / flow.fluid.viscosity;
    const double limit = stable_cell_reynolds(scheme.collision, scheme.smagorinsky > 0);
    if (reynolds <= limit) return {};
    const bool is_regularised = scheme.collision == Collision::regularised;
    return message("the run is likely to go unstable: a cell's Reynolds number is {}, and {} holds "
                   "to about {}. Take {} times as many cells on each axis, or set {}",
                   rounded(reynolds), collision_names[static_cast<std::size_t>(scheme.collision)],
                   limit, rounded(reynolds / limit),
                   is_regularised ? "method.smagorinsky=0.1" : "method.collision=regularised");
}

std::optional<std::string> speed_warning(const Flow& /*flow*/, const Setup& setup) {
    if (setup.peak_mach <= 0.35) return {};
    return message("the flow will reach about Mach {} on the lattice, where it is {}. Set "
                   "method.mach={} or less",
                   rounded(setup.peak_mach),
                   setup.peak_mach > 0.5 ? "likely to go unstable" : "no longer incompressible",
                   rounded(setup.mach * 0.25 / setup.peak_mach));
}

std::optional<std::string> relaxation_warning(const Flow& /*flow*/, const Setup& setup) {
    const double time = setup.relaxation_time();
    if (time <= (setup.scheme.collision == Collision::trt ? 4 : 2)) return {};
    return message("at a relaxation time of {} the result is inexact. Set method.mach={} or less",
                   rounded(time), rounded(setup.mach * 0.75 / (time - 0.5)));
}

std::optional<std::string> resolution_warning(const Flow& flow, const Setup& setup) {
    const double cells = flow.reference.length / setup.dx;
    if (cells >= 7.5) return {};
    return message("the reference length is only {} cells long, so the result is rough. Forces "
                   "need 16 to 40",
                   rounded(cells));
}

} // namespace

double stable_cell_reynolds(Collision collision, bool has_eddies) {
    if (has_eddies) return collision == Collision::regularised ? endless : 1000;
    return collision == Collision::regularised ? 100 : 15;
}

std::vector<std::string> warnings_of(const Flow& flow, const Setup& setup) {
    std::vector<std::string> warnings;
    for (const auto find :
         {viscosity_warning, speed_warning, relaxation_warning, resolution_warning})
        if (auto warning = find(flow, setup)) warnings.push_back(*std::move(warning));
    return warnings;
}

} // namespace quern::lbm
