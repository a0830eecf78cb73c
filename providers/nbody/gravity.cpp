#include "nbody/arguments.hpp"

#include <quern/runtime.hpp>

namespace quern::nbody {

Attributes attributes_of(const Gravity& gravity) {
    return {{"G", gravity.G}, {"softening", gravity.softening}};
}

Attributes attributes_of(const Gravity& gravity, double opening_angle) {
    return {{"G", gravity.G}, {"softening", gravity.softening}, {"theta", opening_angle}};
}

Tensor accelerations(const Tensor& positions, const Tensor& masses, const Gravity& gravity,
                     const CallOptions& options) {
    return invoke_single("nbody.accelerations", {positions, masses}, attributes_of(gravity),
                         options);
}

Tensor potentials(const Tensor& positions, const Tensor& masses, const Gravity& gravity,
                  const CallOptions& options) {
    return invoke_single("nbody.potentials", {positions, masses}, attributes_of(gravity), options);
}

Tensor field(const Tensor& points, const Tensor& positions, const Tensor& masses,
             const Gravity& gravity, const CallOptions& options) {
    return invoke_single("nbody.field", {points, positions, masses}, attributes_of(gravity),
                         options);
}

Jerks jerks(const Tensor& points, const Tensor& point_velocities, const Bodies& bodies,
            const Gravity& gravity, const CallOptions& options) {
    const auto outputs =
        invoke("nbody.jerks",
               {points, point_velocities, bodies.positions, bodies.velocities, bodies.masses},
               attributes_of(gravity), options);
    return {outputs[0], outputs[1]};
}

Tensor tree_accelerations(const Tensor& positions, const Tensor& masses, const Gravity& gravity,
                          double opening_angle, const CallOptions& options) {
    return invoke_single("nbody.tree_accelerations", {positions, masses},
                         attributes_of(gravity, opening_angle), options);
}

Tensor tree_potentials(const Tensor& positions, const Tensor& masses, const Gravity& gravity,
                       double opening_angle, const CallOptions& options) {
    return invoke_single("nbody.tree_potentials", {positions, masses},
                         attributes_of(gravity, opening_angle), options);
}

Energy energy(const Bodies& bodies, const Gravity& gravity, const Control& control) {
    check_velocities(bodies);
    const auto potential =
        potentials(bodies.positions, bodies.masses, gravity, {control}).to_vector<double>();
    const auto mass = bodies.masses.to_vector<double>();
    const auto velocity = bodies.velocities.to_vector<double>();
    long double twice_kinetic = 0;
    long double twice_potential = 0;
    for (std::size_t i = 0; i < mass.size(); ++i) {
        const double* v = &velocity[3 * i];
        twice_kinetic += mass[i] * (v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
        twice_potential += mass[i] * potential[i];
    }
    return {static_cast<double>(twice_kinetic / 2), static_cast<double>(twice_potential / 2)};
}

} // namespace quern::nbody
