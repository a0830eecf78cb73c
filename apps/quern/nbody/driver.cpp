#include "nbody/driver.hpp"

#include "session.hpp"

namespace quern::command::gravity {

Driver::Driver(nbody::Simulation& simulation, const Span& span, Index steps)
    : simulation_(simulation), span_(span), direction_(std::copysign(1, simulation.options().dt)),
      steps_(steps) {
    if (span.steps && *span.steps < steps)
        throw InvalidArgument("--steps {} counts from the start of the first run, but the "
                              "checkpoint is at step {} already",
                              *span.steps, steps);
    if (span.time && direction_ * (*span.time - simulation.time()) < 0)
        throw InvalidArgument("--time {} counts from the start of the first run, but the "
                              "checkpoint is at the time {} already, and going {}",
                              *span.time, simulation.time(),
                              direction_ > 0 ? "forwards" : "backwards");
}

bool Driver::is_done() const {
    return span_.time ? simulation_.time() == *span_.time
                      : span_.steps == steps_ || simulation_.count() == 0;
}

Driver::Goal Driver::next_goal(const std::vector<Visit>& visits) const {
    Goal goal{span_.steps, span_.time};
    for (const auto& visit : visits) {
        if (const auto steps = visit.cadence.next_step(now()))
            goal.steps = std::min(goal.steps.value_or(*steps), *steps);
        // A multiple that misses the end by rounding alone is the end.
        if (const auto time = visit.cadence.next_time(now());
            time && (!goal.time || *time / *goal.time < 1 - 2e-15))
            goal.time = time;
    }
    return goal;
}

double Driver::fraction_done(const Goal& goal) const {
    if (span_.time) return goal.time.value_or(0) / *span_.time;
    return static_cast<double>(goal.steps.value_or(0)) /
           static_cast<double>(span_.steps.value_or(1));
}

std::optional<nbody::Event> Driver::advance(const Goal& goal, const Control& control) {
    // Where the time has not moved, the simulation may still show and count a part of a step.
    const auto count_steps = [this](double earlier) {
        if (simulation_.time() != earlier) steps_ = simulation_.steps();
    };
    double earlier = simulation_.time();
    try {
        auto event =
            simulation_.advance_steps(goal.steps.value_or(INT64_MAX) - steps_, goal.time, control);
        count_steps(earlier);
        earlier = simulation_.time();
        if (event || !goal.time || goal.steps == steps_) return event;
        return simulation_.advance_to(*goal.time, {control.stop});
    } catch (const Cancelled&) {
        count_steps(earlier);
        throw;
    }
}

std::optional<nbody::Event> Driver::run(const std::vector<Visit>& visits, const Control& control) {
    while (!is_done()) {
        const auto before = now();
        const auto goal = next_goal(visits);
        const double from = fraction_done({before.steps, before.time});
        // Only the goal that the span is counted in says how far this stretch goes.
        const bool is_known = span_.time ? !goal.steps : !goal.time;
        const auto part = control.part(from, is_known ? fraction_done(goal) : from);
        const auto visit_those_due = [&] {
            for (const auto& visit : visits)
                if (visit.cadence.has_come(before, now())) visit.look();
        };
        std::optional<nbody::Event> event;
        try {
            seconds_ += seconds_of([&] { event = advance(goal, part); });
        } catch (const Cancelled&) {
            // A resumed run would take them for done.
            visit_those_due();
            throw;
        }
        if (event) return event;
        visit_those_due();
    }
    return std::nullopt;
}

} // namespace quern::command::gravity
