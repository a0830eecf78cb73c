#include "nbody/summary.hpp"

#include "nbody/method.hpp"
#include "text_table.hpp"

namespace quern::command::gravity {
namespace {

void warn_of_energy(Session& session, const nbody::SimulationOptions& options, double error) {
    if (error <= 1e-3 || !options.forces.empty()) return;
    const bool has_accuracy =
        has_free_steps(options) || options.integrator == nbody::Integrator::hermite;
    session.console().warning(message(
        "the energy changed by {} of itself, so the orbits are not to be trusted. Take a smaller "
        "{}{}{}",
        rounded(error), has_accuracy ? "--accuracy" : "--dt",
        options.summation == nbody::Summation::tree ? " or --theta" : "",
        options.gravity.softening == 0 ? ", or some --softening if bodies pass close" : ""));
}

double change_of(const nbody::Vector& before, const nbody::Vector& after) {
    return std::hypot(after[0] - before[0], after[1] - before[1], after[2] - before[2]);
}

std::string with_unit(double value, const nbody::Unit& unit) {
    return unit.name.empty() ? to_text(value) : message("{} {}", value, unit.name);
}

std::string steps_text(const nbody::Simulation& simulation, const nbody::Unit& unit) {
    const auto& options = simulation.options();
    const auto integrator = name_of(options.integrator, nbody::integrator_names);
    if (has_free_steps(options)) return message("{}, by {}", simulation.steps(), integrator);
    return message("{} of {}, by {}", simulation.steps(), with_unit(options.dt, unit), integrator);
}

std::string gravity_text(const Arguments& arguments, const nbody::SimulationOptions& options) {
    const bool was_chosen = with_flags({}, arguments).summation == nbody::Summation::automatic;
    return (options.summation == nbody::Summation::tree
                ? message("tree, with theta {}", options.opening_angle)
                : "direct") +
           (was_chosen ? " (auto)" : "");
}

} // namespace

Result summary(Session& session, const Job& job, const nbody::Simulation& simulation,
               const Journal& journal, const nbody::Invariants& last, const Timing& timing) {
    const auto& options = simulation.options();
    const auto& units = job.file().units;
    const auto& first = journal.initial();
    const double error = energy_error(first, last, job.dtype());
    warn_of_energy(session, options, error);

    auto result = session.report(job.operation(), job.device(), job.dtype(), timing.seconds,
                                 simulation.operation().empty() ? "inline" : "");
    const double rate = timing.interactions / timing.seconds;
    result.json.update(Json{{"bodies", simulation.count()},
                            {"bodies_initial", journal.initial_count()},
                            {"integrator", name_of(options.integrator, nbody::integrator_names)},
                            {"gravity", name_of(options.summation, nbody::summation_names)},
                            {"units", units.name()},
                            {"G", options.gravity.G},
                            {"softening", options.gravity.softening},
                            {"steps", simulation.steps()},
                            {"dt", simulation.dt()},
                            {"time", simulation.time()},
                            {"energy_initial", first.energy.total()},
                            {"energy_final", last.energy.total()},
                            {"energy_removed", last.energy_removed},
                            {"energy_error", error},
                            {"momentum_initial", first.momentum},
                            {"momentum_final", last.momentum},
                            {"angular_momentum_initial", first.angular_momentum},
                            {"angular_momentum_final", last.angular_momentum},
                            {"interactions_per_second", rate}});
    if (options.summation == nbody::Summation::tree) result.json["theta"] = options.opening_angle;

    const bool has_lost_some = simulation.count() != journal.initial_count();
    TextRows rows{{"bodies", has_lost_some ? message("{}, of {} at the start", simulation.count(),
                                                     journal.initial_count())
                                           : to_text(simulation.count())},
                  {"units", message("{}, where G is {}",
                                    units.is_physical() ? units.name() : "not named", units.G)},
                  {"gravity", gravity_text(session.arguments(), options)},
                  {"steps", steps_text(simulation, units.time)},
                  {"time", with_unit(simulation.time(), units.time)},
                  {"initial energy", to_text(first.energy.total())},
                  {"final energy", to_text(last.energy.total())},
                  {options.forces.empty() ? "energy error" : "energy change", rounded(error)},
                  {"momentum change", rounded(change_of(first.momentum, last.momentum))},
                  {"angular momentum change",
                   rounded(change_of(first.angular_momentum, last.angular_momentum))},
                  {"interactions", rounded(rate) + " per second"}};
    if (has_lost_some)
        rows.insert(rows.begin() + 7, {"energy removed", to_text(last.energy_removed)});
    result.text += aligned(rows);
    return result;
}

} // namespace quern::command::gravity
