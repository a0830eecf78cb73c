#include "nbody/simulation/course.hpp"

#include "nbody/simulation/checks.hpp"
#include "nbody/simulation/choices.hpp"
#include "nbody/simulation/pace.hpp"

#include <quern/nbody/time_step.hpp>

#include <numeric>

namespace quern::nbody::simulation {
namespace {

/// From so many bodies, memory counts for more than an allocation does.
constexpr Index many_bodies = 50'000;

/// Checks both, and chooses the summation.
Track first_track(const Bodies& bodies, SimulationOptions& options) {
    check_options(options);
    check_bodies(bodies);
    if (options.summation == Summation::automatic)
        options.summation = suitable_summation(bodies.masses, options);
    std::vector<Index> ids(bodies.count());
    std::iota(ids.begin(), ids.end(), 0);
    const Bodies own{bodies.masses.clone(), bodies.positions, bodies.velocities,
                     bodies.radii.is_defined() ? bodies.radii.clone() : Tensor()};
    return {{own, std::move(ids), bodies.count()}, options};
}

/// About so many steps take a millisecond, where that can be known.
Index brief_run(const Track& track, const SimulationOptions& options) {
    const auto& forces = track.roster()->forces;
    if (!forces || forces->may_throw() || is_adaptive(options)) return 1;
    return 100'000 / (forces->count() * (forces->source_count() + 10)) + 1;
}

bool can_stop(const Track& track, const SimulationOptions& options) {
    const bool can_meet = options.encounters.distance > 0 || track.roster()->radii.is_defined();
    return (can_meet && options.encounters.action == OnEncounter::stop) ||
           (options.escapes.distance > 0 && options.escapes.action == OnEscape::stop);
}

void require_finite_at(const Motion& motion, const Roster& roster, std::string_view when) {
    if (const auto row = first_lost_row(motion.stepper->rough_bodies()))
        throw ComputationFailed("the body with id {} has left the range of {} {} step {}: try a "
                                "smaller time step, some softening, or units nearer to 1",
                                roster.ids[*row], roster.masses.dtype(), when, motion.steps);
}

void check_stop(const Control& control) {
    if (control.stop.stop_requested()) throw Cancelled("stopped on request");
}

} // namespace

Course::Course(const Bodies& bodies, SimulationOptions options, const Control& control)
    : options_(std::move(options)), chooses_summation_(options_.summation == Summation::automatic),
      chooses_dt_(options_.dt == 0), whole_(first_track(bodies, options_)), time_(options_.time) {
    this->options(control);
    if (const auto& warning = whole_.advice().warning; !warning.empty())
        bodies.masses.device().runtime().services().log(LogLevel::warning, warning);
}

const SimulationOptions& Course::options(const Control& control) {
    if (options_.dt != 0) return options_;
    auto chosen = options_;
    chosen.time = time_;
    const auto bodies = whole_.bodies(control);
    const double advised = whole_.advice().dt;
    if (advised > 0 && std::isfinite(advised))
        chosen.dt = is_adaptive(chosen) ? advised : rounded_down(advised);
    else
        chosen.dt = suitable_time_step(bodies, chosen, control);
    check_step_moves(time_, chosen.dt);
    whole_.choose_step(chosen);
    options_.dt = chosen.dt;
    return options_;
}

void Course::regroup(const std::function<void(Regrouping&)>& edit) {
    auto regrouping = shown().regroup();
    edit(regrouping);
    auto start = regrouping.finish(options_);
    auto next = options_;
    next.time = time_;
    if (chooses_summation_) next.summation = suitable_summation(start.bodies.masses, next);
    if (chooses_dt_ && start.next_id != shown().roster()->next_id) next.dt = 0;

    auto& track = part_ ? *part_ : whole_;
    track.restart(std::move(start), next);
    if (part_) {
        whole_ = std::move(*part_);
        whole_.set_clock(time_, next.dt);
        part_.reset();
    }
    options_.summation = next.summation;
    options_.dt = next.dt;
    anchor_.reset();
    steps_on_anchor_ = 0;
}

void Course::drop_anchor(double direction) {
    const auto& roster = whole_.roster();
    anchor_.reset();
    steps_on_anchor_ = brief_run(whole_, options_);
    // Without stops it only serves to name the step that fails, which is not worth a costly copy.
    if (steps_on_anchor_ == 1 && !can_stop(whole_, options_)) return;
    anchor_ = std::make_unique<Anchor>(Anchor{whole_.motion(), roster, direction});
}

Motion Course::replay(Index steps, bool until_lost) {
    Motion motion = std::move(anchor_->motion);
    const double direction = anchor_->direction;
    anchor_.reset();
    steps_on_anchor_ = 0;
    while (motion.steps < steps) {
        motion.step(direction * motion.next_step(), nullptr, {});
        if (until_lost && first_lost_row(motion.stepper->rough_bodies())) break;
    }
    return motion;
}

void Course::require_finite() {
    if (!first_lost_row(whole_.motion().stepper->rough_bodies())) return;
    const auto& roster = *whole_.roster();
    // One body's NaN soon spreads to all.
    if (anchor_ && anchor_->roster.get() == &roster &&
        !first_lost_row(anchor_->motion.stepper->rough_bodies()))
        require_finite_at(replay(whole_.motion().steps, true), roster, "in");
    require_finite_at(whole_.motion(), roster, "by");
}

std::optional<Finding> Course::take_whole_step(double dt, const Control& control) {
    if (steps_on_anchor_ == 0 ||
        (anchor_ && (anchor_->direction * dt < 0 || anchor_->roster != whole_.roster()))) {
        if (anchor_) require_finite();
        drop_anchor(std::copysign(1, dt));
    }
    const auto stop = whole_.step(dt, options_, Track::Stops::heed, control);
    --steps_on_anchor_;
    if (stop) whole_.go_back(replay(whole_.motion().steps - 1, false));
    return stop;
}

std::optional<Event> Course::take_whole_steps(const Goal& goal, const Control& control) {
    const auto& motion = whole_.motion();
    const double start = time_;
    const auto done = [&](Index taken) {
        const double of_steps = static_cast<double>(taken) / static_cast<double>(goal.steps);
        const double of_time = goal.time ? (time_ - start) / (*goal.time - start) : 0;
        return std::min(std::max(of_steps, of_time), 1.0);
    };
    Pace pace(brief_run(whole_, options_));
    bool is_checked = true;
    for (Index taken = 0; taken < goal.steps; ++taken) {
        const double dt = motion.next_step();
        if (goal.time && goal.direction * motion.clock.time_until(*goal.time) <
                             dt - motion.clock.slack(*goal.time, dt))
            break;
        if (part_) part_.reset();
        time_ = motion.clock.time();
        check_stop(control);
        if (const auto stop = take_whole_step(goal.direction * dt, control)) return stop_at(*stop);
        time_ = motion.clock.time();
        is_checked = pace.is_due_after_step();
        if (!is_checked) continue;
        require_finite();
        control.report(done(taken + 1));
        pace.looked();
    }
    if (!is_checked) require_finite();
    if (goal.time && !part_ &&
        std::abs(motion.clock.time_until(*goal.time)) <=
            motion.clock.slack(*goal.time, motion.next_step()))
        time_ = *goal.time;
    return {};
}

std::optional<Finding> Course::show_part(double time, Track::Stops stops, const Control& control) {
    part_.reset();
    time_ = whole_.motion().clock.time();
    const bool is_large = whole_.roster()->count() >= many_bodies;
    if (is_large) whole_.slim();
    Track part = whole_;
    if (time == time_) part.enter_excused();
    const auto& motion = part.motion();
    for (bool is_there = time == time_; !is_there;) {
        check_stop(control);
        const double left = motion.clock.time_until(time);
        const double dt = std::copysign(std::min(std::abs(left), motion.next_step()), left);
        if (const auto stop = part.step(dt, options_, stops, control)) return stop;
        is_there =
            std::abs(motion.clock.time_until(time)) <= motion.clock.slack(time, std::abs(dt));
    }
    if (time != time_) part.count_steps_as(whole_.motion().steps + 1);
    require_finite_at(motion, *part.roster(), "in");
    if (is_large) part.slim();
    part_.emplace(std::move(part));
    time_ = time;
    return {};
}

Event Course::stop_at(const Finding& stop) {
    whole_.excuse(stop);
    show_part(stop.entry_time, Track::Stops::put_off, {});
    return stop.at_entry();
}

std::optional<Event> Course::advance_steps(const Goal& goal, const Control& control) {
    const auto stop = take_whole_steps(goal, control);
    if (control.progress) control.progress(1);
    return stop;
}

std::optional<Event> Course::advance_to(double time, const Control& control) {
    const double dt = options(control).dt;
    if (!is_adaptive(options_)) check_step_moves(time, dt);
    std::optional<Event> event;
    if (whole_.roster()->count() == 0 && !part_) {
        whole_.set_clock(time, dt);
        time_ = time;
    } else if (time != time_) {
        const auto& clock = whole_.motion().clock;
        part_.reset();
        time_ = clock.time();
        event = take_whole_steps(
            {.direction = std::copysign(1, clock.time_until(time)), .time = time}, control);
        if (!event && time_ != time)
            if (const auto stop = show_part(time, Track::Stops::heed, control))
                event = stop_at(*stop);
    }
    if (control.progress) control.progress(1);
    return event;
}

} // namespace quern::nbody::simulation
