#pragma once

#include "nbody/reference/host_values.hpp"

namespace quern::nbody {

/// For nbody.field and nbody.jerks.
std::unique_ptr<Plan> reference_point_sums(const Request& request);

/// A body as a point sees it.
struct Attractor {
    double mass;
    Vector separation;
    Vector velocity;
    /// Softened, and not 0.
    double distance;
};

/// For each point i of nbody.field or nbody.jerks, calls `act(sum, attractor)` for each body that
/// acts there, and then `finish(i, sum)`.
template <class Sum, class Act, class Finish>
void for_each_attractor(const Call& call, double softening, const Act& act, const Finish& finish) {
    const bool moves = call.input_count() == 5;
    const auto points = host_vectors(call.input(0));
    const auto positions = host_vectors(call.input(moves ? 2 : 1));
    const auto masses = host_numbers(call.input(moves ? 4 : 2));
    const auto point_velocities = moves ? host_vectors(call.input(1)) : std::vector<Vector>{};
    const auto velocities = moves ? host_vectors(call.input(3)) : std::vector<Vector>{};
    for_each_of(call, std::ssize(points), std::ssize(masses), [&](Index i) {
        Sum sum{};
        for (std::size_t j = 0; j < masses.size(); ++j) {
            const auto d = positions[j] - points[i];
            const auto v = moves ? velocities[j] - point_velocities[i] : Vector{};
            const double r2 = squared(d) + softening * softening;
            if (r2 != 0) act(sum, Attractor{masses[j], d, v, std::sqrt(r2)});
        }
        finish(i, sum);
    });
}

} // namespace quern::nbody
