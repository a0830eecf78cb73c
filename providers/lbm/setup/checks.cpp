#include "lbm/setup/checks.hpp"

#include <quern/lbm/vectors.hpp>

#include <cmath>

namespace quern::lbm {
namespace {

constexpr double most_cells = 0x1p40;

void require_above_zero(double value, std::string_view what) {
    if (!(value > 0) || !std::isfinite(value))
        throw InvalidArgument("{} must be a finite number above 0, not {}", what, value);
}

void require_zero_or_more(std::optional<double> value, std::string_view what) {
    if (value && !(*value >= 0 && std::isfinite(*value)))
        throw InvalidArgument("{} must be a finite number of 0 or more, not {}", what, *value);
}

void require_vector(const Vector& vector, const Domain& domain, std::string_view what) {
    if (!std::isfinite(norm(vector))) throw InvalidArgument("{} is not finite", what);
    if (domain.dimensions == 2 && vector[2] != 0)
        throw InvalidArgument("{} has a part along z, but the flow is two-dimensional", what);
}

void require_domain(const Domain& domain) {
    if (domain.dimensions != 2 && domain.dimensions != 3)
        throw InvalidArgument("a flow has 2 or 3 dimensions, not {}", domain.dimensions);
    require_above_zero(domain.spacing, "the cells' spacing");
    if (!std::isfinite(norm(domain.origin)))
        throw InvalidArgument("the domain's origin is not finite");
    double cells = 1;
    for (const auto count : domain.cells) {
        if (count < 1) throw InvalidArgument("the domain has {} cells on an axis", count);
        cells *= static_cast<double>(count);
    }
    if (domain.dimensions == 2 && domain.cells[2] != 1)
        throw InvalidArgument("a two-dimensional domain is 1 cell deep, not {}", domain.cells[2]);
    if (cells > most_cells)
        throw InvalidArgument("the domain has {} cells, and the limit is {}", rounded(cells),
                              rounded(most_cells));
}

void require_side(const Flow& flow, std::size_t index) {
    const auto& side = flow.sides[index];
    const auto name = side_names[index];
    if (side.kind == Side::Kind::periodic && flow.sides[index ^ 1U].kind != side.kind)
        throw InvalidArgument("the {} side is periodic, but the {} side is not", name,
                              side_names[index ^ 1U]);
    require_vector(side.velocity, flow.domain, message("the velocity of the {} side", name));
    if (!std::isfinite(side.pressure))
        throw InvalidArgument("the pressure of the {} side is not finite", name);
    if (side.kind == Side::Kind::wall && side.velocity[index / 2] != 0)
        throw InvalidArgument("the {} wall can only move along itself: fluid passes an inlet",
                              name);
}

/// Formulas and bodies can make the flows in and out equal in ways that are not seen here.
void require_way_out(const Flow& flow) {
    const auto sides = std::span(flow.sides).first(2 * flow.domain.dimensions);
    double net = 0;
    double all = 0;
    int inlets = 0;
    for (std::size_t index = 0; index < sides.size(); ++index) {
        const auto& side = sides[index];
        if (side.kind == Side::Kind::outlet) return;
        if (side.kind != Side::Kind::inlet) continue;
        if (side.velocity_at || side.modulation) return;
        const double flux =
            side.velocity[index / 2] / static_cast<double>(flow.domain.cells[index / 2]);
        net += index % 2 == 0 ? flux : -flux;
        all += std::abs(flux);
        ++inlets;
    }
    if (std::abs(net) > 1e-6 * all && (inlets == 1 || flow.bodies.empty()))
        throw InvalidArgument("more fluid {} through the inlets than {}: make a side an outlet",
                              net > 0 ? "comes in" : "goes out", net > 0 ? "goes out" : "comes in");
}

void require_method(const Method& method, const Domain& domain) {
    if (method.lattice && VelocitySet(*method.lattice).dimensions() != domain.dimensions)
        throw InvalidArgument("the lattice {} does not suit a flow in {} dimensions",
                              lattice_names[static_cast<std::size_t>(*method.lattice)],
                              domain.dimensions);
    if (method.magic) require_above_zero(*method.magic, "method.magic");
    if (method.mach && !(*method.mach > 0 && *method.mach < 1))
        throw InvalidArgument("method.mach must lie between 0 and 1, not {}", *method.mach);
    require_zero_or_more(method.smagorinsky, "method.smagorinsky");
    require_zero_or_more(method.ramp, "method.ramp");
}

} // namespace

void require_sense(const Flow& flow) {
    require_domain(flow.domain);
    require_above_zero(flow.fluid.density, "the fluid's density");
    require_above_zero(flow.fluid.viscosity, "the fluid's viscosity");
    require_above_zero(flow.reference.speed, "the reference speed");
    require_above_zero(flow.reference.length, "the reference length");
    require_vector(flow.acceleration, flow.domain, "the acceleration");
    for (std::size_t side = 0; side < 2 * flow.domain.dimensions; ++side) require_side(flow, side);
    require_way_out(flow);
    if (flow.bodies.size() > most_bodies)
        throw InvalidArgument("the flow has {} bodies, and the limit is {}", flow.bodies.size(),
                              most_bodies);
    for (const auto& body : flow.bodies) {
        require_vector(body.velocity, flow.domain, message("the velocity of '{}'", body.name));
        if (!std::isfinite(norm(body.spin)))
            throw InvalidArgument("the spin of '{}' is not finite", body.name);
    }
    require_method(flow.method, flow.domain);
}

} // namespace quern::lbm
