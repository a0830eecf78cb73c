#include "lbm/simulation/balance.hpp"

#include <quern/lbm/vectors.hpp>

namespace quern::lbm::simulation {

Balance::Balance(const Scene& scene) : scene_(scene) {
    const auto& flow = scene.flow;
    std::vector<double> centres(3 * side_count);
    for (std::size_t k = 0; k < flow.bodies.size(); ++k) {
        const auto& body = flow.bodies[k];
        std::ranges::copy(scene.lattice_position(body.position), std::back_inserter(centres));
        const double area = body.reference_area
                                ? *body.reference_area
                                : scene.voxels.frontal_area(k, flow.reference.drag_direction);
        // A body may cast no shadow.
        areas_.push_back(area > 0 ? area
                                  : std::pow(flow.reference.length,
                                             static_cast<double>(scene.dimensions() - 1)));
    }
    centres_ = scene.on_device(centres, {std::ssize(centres) / 3, 3});
}

double Balance::coefficient(std::size_t body, const Vector& force, const Vector& direction) const {
    const double speed = scene_.flow.reference.speed;
    return 2 * dot(force, direction) / (scene_.setup.density * speed * speed * areas_[body]);
}

std::vector<Load> Balance::loads(std::span<const Tensor> reads) const {
    std::vector<Load> loads(areas_.size());
    const double unit = scene_.setup.force_unit() / static_cast<double>(reads.size());
    for (const auto& read : reads) {
        const auto values = values_of(read);
        for (std::size_t body = 0; body < loads.size(); ++body) {
            const double* row = values.data() + 6 * group_of_body(body);
            auto& load = loads[body];
            load.force = plus(load.force, scaled({row[0], row[1], row[2]}, unit));
            load.torque =
                plus(load.torque, scaled({row[3], row[4], row[5]}, unit * scene_.setup.dx));
        }
    }
    const auto& reference = scene_.flow.reference;
    for (std::size_t body = 0; body < loads.size(); ++body) {
        auto& load = loads[body];
        load.drag_coefficient = coefficient(body, load.force, reference.drag_direction);
        load.lift_coefficient = coefficient(body, load.force, reference.lift_direction);
    }
    return loads;
}

std::vector<double> Balance::signals(const std::vector<Load>& loads) const {
    const auto& reference = scene_.flow.reference;
    const auto sideways = cross(reference.drag_direction, reference.lift_direction);
    std::vector<double> signals;
    for (std::size_t body = 0; body < loads.size(); ++body)
        signals.insert(signals.end(), {loads[body].drag_coefficient, loads[body].lift_coefficient,
                                       coefficient(body, loads[body].force, sideways)});
    return signals;
}

} // namespace quern::lbm::simulation
