#include "nbody/reference/point_sums.hpp"

namespace quern::nbody {

std::unique_ptr<Plan> reference_point_sums(const Request& request) {
    const auto g = request.attribute<double>("G");
    const auto softening = request.attribute<double>("softening");
    // The acceleration and the jerk.
    using Sums = std::array<Vector, 2>;
    return make_plan([=](const Call& call) {
        for_each_attractor<Sums>(
            call, softening,
            [](Sums& sums, const Attractor& body) {
                const auto& [mass, d, v, r] = body;
                const double receding = dot(d, v) / r;
                for (Index axis = 0; axis < 3; ++axis) {
                    sums[0][axis] += mass / r / r * (d[axis] / r);
                    sums[1][axis] += mass / r / r * ((v[axis] - 3 * receding * (d[axis] / r)) / r);
                }
            },
            [&](Index i, const Sums& sums) {
                for (std::size_t output = 0; output < call.output_count(); ++output)
                    for (Index axis = 0; axis < 3; ++axis)
                        store_number(call.output(output), 3 * i + axis, g * sums[output][axis]);
            });
    });
}

} // namespace quern::nbody
