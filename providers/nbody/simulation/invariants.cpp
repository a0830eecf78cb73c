#include "nbody/simulation/invariants.hpp"

#include "nbody/masses.hpp"
#include "nbody/simulation/rows.hpp"

namespace quern::nbody::simulation {
namespace {

using Wide = long double;

/// Up to so many bodies with mass, the host sums their pairs in long double.
constexpr Index most_summed_widely = 512;
/// The energy is looked at seldom, and must show errors below those of the steps' forces.
constexpr double widest_angle_for_energy = 0.3;

Wide wide_square(const Vector& a, const Vector& b = {}) {
    Wide sum = 0;
    for (std::size_t k = 0; k < 3; ++k) sum += (Wide{a[k]} - b[k]) * (Wide{a[k]} - b[k]);
    return sum;
}

Wide pair_energy(Wide mass_product, const Vector& a, const Vector& b, const Gravity& gravity) {
    const Wide square = wide_square(a, b) + Wide{gravity.softening} * gravity.softening;
    return square == 0 ? 0 : -gravity.G * mass_product / std::sqrt(square);
}

Wide potential_by_operation(const Tensor& x, const Tensor& masses, std::span<const double> on_host,
                            const SimulationOptions& options, const Control& control) {
    const double angle = std::min(options.opening_angle, widest_angle_for_energy);
    const auto each = options.summation == Summation::tree
                          ? tree_potentials(x, masses, options.gravity, angle, {control})
                          : potentials(x, masses, options.gravity, {control});
    Wide twice = 0;
    for (std::size_t i = 0; const double potential : each.to_vector<double>())
        twice += Wide{on_host[i++]} * potential;
    return twice / 2;
}

Wide potential_energy(const Bodies& bodies, const Rows& x, std::span<const double> masses,
                      const SimulationOptions& options, const Control& control) {
    const Index count = count_with_mass(masses);
    if (count > most_summed_widely && count == bodies.count())
        return potential_by_operation(bodies.positions, bodies.masses, masses, options, control);

    // Test particles have no energy.
    std::vector<Vector> places;
    std::vector<double> weights;
    for (const Index i : rows_with_mass(masses)) {
        places.push_back(x[i]);
        weights.push_back(masses[i]);
    }
    if (count > most_summed_widely) {
        const auto host = bodies.masses.device().runtime().host();
        const auto sources =
            Bodies{Tensor::from(weights, {count}, host), tensor_of(places, host), {}}.copy_to(
                bodies.masses.device(), bodies.masses.dtype());
        return potential_by_operation(sources.positions, sources.masses, weights, options, control);
    }
    Wide sum = 0;
    for (Index i = 0; i < count; ++i)
        for (Index j = 0; j < i; ++j)
            sum +=
                pair_energy(Wide{weights[i]} * weights[j], places[i], places[j], options.gravity);
    return sum;
}

Index changed_masses(const Change& change) {
    return std::ranges::count_if(change.rows, [&](Index i) { return change.bodies[i].mass != 0; });
}

/// Of the changed bodies, and of every pair that has one of them.
Wide energy_of_changed(const Change& change, const Gravity& gravity) {
    std::vector<bool> is_counted(change.bodies.size());
    Wide sum = 0;
    for (const Index i : change.rows) {
        const auto& body = change.bodies[i];
        is_counted[i] = true;
        if (body.mass == 0) continue;
        sum += body.mass * wide_square(body.velocity) / 2;
        for (std::size_t j = 0; const auto& other : change.bodies)
            if (!is_counted[j++] && other.mass != 0)
                sum += pair_energy(Wide{body.mass} * other.mass, body.position, other.position,
                                   gravity);
    }
    return sum;
}

} // namespace

Invariants invariants_of(const Bodies& bodies, std::span<const double> masses,
                         const SimulationOptions& options, const Control& control) {
    const Rows positions(bodies.positions);
    const Rows velocities(bodies.velocities);
    Wide twice_kinetic = 0;
    std::array<Wide, 3> momentum{};
    std::array<Wide, 3> spin{};
    for (Index i = 0; i < std::ssize(masses); ++i) {
        const Wide mass = masses[i];
        const Vector x = positions[i];
        const Vector v = velocities[i];
        twice_kinetic += mass * wide_square(v);
        for (std::size_t k = 0; k < 3; ++k) {
            const std::size_t p = (k + 1) % 3;
            const std::size_t q = (k + 2) % 3;
            momentum[k] += mass * v[k];
            spin[k] += mass * (Wide{x[p]} * v[q] - Wide{x[q]} * v[p]);
        }
    }
    const auto narrow = [](const std::array<Wide, 3>& a) {
        return Vector{static_cast<double>(a[0]), static_cast<double>(a[1]),
                      static_cast<double>(a[2])};
    };
    const Wide potential = potential_energy(bodies, positions, masses, options, control);
    return {.energy = {static_cast<double>(twice_kinetic / 2), static_cast<double>(potential)},
            .momentum = narrow(momentum),
            .angular_momentum = narrow(spin)};
}

double energy_lost(const Change& before, const Change& after, const Tensor& like,
                   const SimulationOptions& options) {
    if (changed_masses(before) + changed_masses(after) <= most_summed_widely)
        return static_cast<double>(energy_of_changed(before, options.gravity) -
                                   energy_of_changed(after, options.gravity));
    const auto whole = [&](const Change& change) {
        const auto bodies = bodies_from(change.bodies, like.device(), like.dtype());
        return invariants_of(bodies, bodies.masses.to_vector<double>(), options, {}).energy.total();
    };
    return whole(before) - whole(after);
}

} // namespace quern::nbody::simulation
