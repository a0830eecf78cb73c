#include "nbody/forces.hpp"

#include <quern/runtime.hpp>

namespace quern::nbody {

Attributes attributes_of(const Gravity& gravity) {
    return {{"G", gravity.G}, {"softening", gravity.softening}};
}

void check_velocities(const Bodies& bodies) {
    if (bodies.velocities.shape() != bodies.positions.shape())
        throw InvalidArgument("the positions are {}, but the velocities are {}",
                              bodies.positions.shape(), bodies.velocities.shape());
}

Bodies Bodies::copy_to(const Device& device, DType dtype) const {
    const auto copy = [&](const Tensor& source) {
        auto target = Tensor::empty(source.shape(), dtype, device);
        target.copy_from(source.astype(dtype));
        return target;
    };
    return {copy(masses), copy(positions), copy(velocities)};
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
