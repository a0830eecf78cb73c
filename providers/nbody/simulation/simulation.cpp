#include "nbody/simulation/checks.hpp"
#include "nbody/simulation/course.hpp"

namespace quern::nbody {

struct Simulation::State : simulation::Course {
    using Course::Course;

    const simulation::Roster& roster() const { return *shown().roster(); }
};

Simulation::Simulation(const Bodies& bodies, SimulationOptions options, const Control& control)
    : state_(std::make_unique<State>(bodies, std::move(options), control)) {}
Simulation::Simulation(const SavedState& state, const Device& device, std::vector<Force> forces)
    : state_(std::make_unique<State>(state, device, std::move(forces))) {}
Simulation::Simulation(Simulation&&) noexcept = default;
Simulation& Simulation::operator=(Simulation&&) noexcept = default;
Simulation::~Simulation() = default;

std::optional<Event> Simulation::advance_to(double time, const Control& control) {
    if (!std::isfinite(time)) throw InvalidArgument("cannot advance to the time {}", time);
    return state_->advance_to(time, control);
}

std::optional<Event> Simulation::advance_steps(Index steps, std::optional<double> until,
                                               const Control& control) {
    if (steps < 0)
        throw InvalidArgument("the number of steps is {}: to go back, give a negative dt", steps);
    if (until && std::isnan(*until)) throw InvalidArgument("cannot advance until the time nan");
    const double direction = std::copysign(1, state_->options(control).dt);
    if (until == direction * std::numeric_limits<double>::infinity()) until.reset();
    return state_->advance_steps({direction, steps, until}, control);
}

double Simulation::time() const { return state_->time(); }
Index Simulation::steps() const { return state_->shown().motion().steps; }
double Simulation::dt() const {
    const double sign = state_->options().dt;
    return std::copysign(state_->next_step(), sign);
}
const SimulationOptions& Simulation::options() const { return state_->options(); }
double Simulation::interactions() const { return state_->shown().interactions(); }
std::string_view Simulation::operation() const {
    const auto& forces = state_->roster().forces;
    return forces ? forces->operation() : std::string_view();
}

Index Simulation::count() const { return state_->roster().count(); }
const std::vector<Index>& Simulation::ids() const { return state_->roster().ids; }
Bodies Simulation::bodies() const {
    const auto& masses = state_->roster().masses;
    return state_->shown().bodies().copy_to(masses.device(), masses.dtype());
}

Invariants Simulation::invariants(const Control& control) const {
    const auto& options = state_->options(control);
    const auto& track = state_->shown();
    auto found = simulation::invariants_of(track.bodies(control), track.roster()->host_masses(),
                                           options, control);
    found.energy_removed = track.energy_removed();
    return found;
}

std::span<const Event> Simulation::events() const { return state_->shown().ledger().events(); }
Index Simulation::event_count(Event::Kind kind) const {
    return state_->shown().ledger().count(kind);
}

Index Simulation::add(const Body& body) {
    return add(bodies_from({&body, 1}, state_->roster().masses.device().runtime().host()));
}

Index Simulation::add(const Bodies& bodies) {
    const auto& roster = state_->roster();
    const Index first = roster.next_id;
    simulation::check_bodies(bodies, first);
    if (bodies.count() == 0) return first;
    // A number may be too large for the simulation's own type.
    const auto converted =
        bodies.copy_to(bodies.masses.device().runtime().host(), roster.masses.dtype());
    simulation::check_bodies(converted, first);
    state_->regroup([&](auto& regrouping) { regrouping.add(list_of(converted)); });
    return first;
}

void Simulation::remove(Index id) { remove({&id, 1}); }

void Simulation::remove(std::span<const Index> ids) {
    if (ids.empty()) return;
    state_->regroup([&](auto& regrouping) {
        for (const Index id : ids) regrouping.remove(id);
    });
}

SavedState Simulation::save() const { return state_->save(); }

} // namespace quern::nbody
