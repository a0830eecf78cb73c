// What the tests of the Gauss-Radau and Hermite integrators share.
#pragma once

#include "providers/nbody/published.hpp"
#include "providers/nbody/simulated.hpp"

/// Runs the rest of the test with each adaptive `integrator`.
#define WITH_BOTH_ADAPTIVE_INTEGRATORS()                                                           \
    const auto integrator = GENERATE(Integrator::radau15, Integrator::hermite);                    \
    const bool is_radau = integrator == Integrator::radau15;                                       \
    CAPTURE(is_radau)

namespace quern::testing::simulated {

/// In long double, so that its own rounding does not count.
inline long double precise_energy(const List& list, double G = 1) {
    const auto square = [](const nbody::Vector& a, const nbody::Vector& b) {
        long double sum = 0;
        for (std::size_t k = 0; k < 3; ++k) {
            const long double d = static_cast<long double>(a[k]) - b[k];
            sum += d * d;
        }
        return sum;
    };
    long double energy = 0;
    for (std::size_t i = 0; i < list.size(); ++i) {
        const long double mass = list[i].mass;
        energy += mass * square(list[i].velocity, {}) / 2;
        for (std::size_t j = 0; j < i; ++j)
            energy -=
                mass * G * list[j].mass / std::sqrt(square(list[i].position, list[j].position));
    }
    return energy;
}

inline double energy_change(const List& from, const List& to, double G = 1) {
    return static_cast<double>(std::abs(precise_energy(to, G) / precise_energy(from, G) - 1));
}

/// Two halves of a unit mass at the far point of an orbit with a = 1, whose period is a turn.
inline List twin_stars(double e, double centre = 0) {
    const double speed = std::sqrt((1 - e) / (1 + e)) / 2;
    return {{0.5, {centre + (1 + e) / 2, 0, 0}, {0, speed, 0}},
            {0.5, {centre - (1 + e) / 2, 0, 0}, {0, -speed, 0}}};
}

/// With so many distant test particles that an operation sums gravity, and not the plain loop.
inline List with_onlookers(List list, int count = 320) {
    for (int k = 0; k < count; ++k) list.push_back({0, {100.0 + k, 500, 0}, {}});
    return list;
}

inline List advanced(const List& list, const SimulationOptions& options, double time,
                     DType dtype = f64, const Device& device = default_host()) {
    Simulation simulation(nbody::bodies_from(list, device, dtype), options);
    simulation.advance_to(time);
    return list_of(simulation);
}

/// Pushes the first body along x, by a function of the time and of its x and vx.
inline nbody::Force push_by(double (*push)(double, double, double)) {
    return {
        .on_host = [push](double time, const nbody::HostBodies& now, std::span<nbody::Vector> a) {
            a[0][0] += push(time, now.positions[0][0], now.velocities[0][0]);
        }};
}

} // namespace quern::testing::simulated
