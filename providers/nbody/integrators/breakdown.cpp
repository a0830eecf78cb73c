#include "nbody/integrators/breakdown.hpp"

#include "nbody/vectors.hpp"

namespace quern::nbody::integrators {
namespace {

Vector between(const std::vector<double>& rows, Index from, Index to) {
    return {rows[3 * to] - rows[3 * from], rows[3 * to + 1] - rows[3 * from + 1],
            rows[3 * to + 2] - rows[3 * from + 2]};
}

} // namespace

void Suspect::require_apart(double resolution, double shortest_step) const {
    const auto& [G, softening] = forces.gravity();
    const auto& masses = forces.host_masses();
    const auto x = positions.to_vector<double>();
    const auto v = velocities.to_vector<double>();
    const auto low = remainders ? remainders->to_vector<double>() : std::vector<double>(x.size());
    const double blur = resolution * safe_length({x[3 * body], x[3 * body + 1], x[3 * body + 2]});
    for (Index other = 0; other < forces.count(); ++other) {
        if (other == body || G * masses[other] == 0) continue;
        auto d = between(x, body, other);
        for (Index axis = 0; axis < 3; ++axis) d[axis] += between(low, body, other)[axis];
        const double distance = safe_length(d);
        const double speed = safe_length(between(v, body, other));
        if (distance == 0 && speed == 0) continue;
        const double reach = std::hypot(distance, softening);
        const double fall = std::sqrt(std::abs(G * (masses[body] + masses[other])) / reach);
        if (reach > blur && reach > 1000 * shortest_step * std::max(speed, fall)) continue;
        const bool could_be_wider = reach <= blur && positions.dtype() == f32;
        throw ComputationFailed(
            "the bodies with ids {} and {} collide at time {}: they are {} apart, which is closer "
            "than {} can follow in {}. Let them merge on touching, or use softening{}",
            forces.id_of(std::min(body, other)), forces.id_of(std::max(body, other)), time,
            rounded(distance), integrator, positions.dtype(), could_be_wider ? " or f64" : "");
    }
}

void Suspect::refuse_stall() const {
    throw ComputationFailed("{} makes no headway at time {}: the force on the body with id {} "
                            "changes too quickly for the shortest "
                            "step. Smooth the force, or take fixed steps with an accuracy of 0",
                            integrator, time, forces.id_of(body));
}

void Suspect::refuse_overflow() const {
    throw ComputationFailed(
        "the force on the body with id {} is not finite in {} after time {}: check the "
        "forces, or try some softening, or units nearer to 1",
        forces.id_of(body), positions.dtype(), time);
}

} // namespace quern::nbody::integrators
