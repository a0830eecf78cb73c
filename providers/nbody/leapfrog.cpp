#include <quern/nbody.hpp>
#include <quern/nbody/simulation.hpp>

namespace quern::nbody {

void leapfrog(const Bodies& bodies, const Integration& integration, const Control& control) {
    const auto [dt, steps, gravity] = integration;
    if (steps < 0) throw InvalidArgument("the number of steps is {}", steps);
    if (steps == 0 || dt == 0) return;
    Simulation simulation(bodies, {.gravity = gravity,
                                   .summation = Summation::direct,
                                   .dt = dt,
                                   .encounters = {.action = OnEncounter::ignore}});
    const auto hand_back = [&] {
        const auto now = simulation.bodies();
        bodies.positions.copy_from(now.positions);
        bodies.velocities.copy_from(now.velocities);
        bodies.velocities.device().synchronize();
    };
    try {
        simulation.advance_steps(steps, {}, control);
    } catch (const Cancelled&) {
        hand_back();
        throw;
    }
    hand_back();
}

} // namespace quern::nbody
