#pragma once

#include "nbody/simulation/clock.hpp"
#include "nbody/simulation/lookout.hpp"
#include "nbody/simulation/mergers.hpp"
#include "nbody/simulation/sentry.hpp"

namespace quern::nbody::simulation {

/// A stepper that copies like a value.
class OwnStepper {
public:
    OwnStepper() = default;
    explicit OwnStepper(std::unique_ptr<integrators::Stepper> stepper)
        : stepper_(std::move(stepper)) {}
    OwnStepper(const OwnStepper& other) : stepper_(other ? other->clone() : nullptr) {}
    OwnStepper(OwnStepper&&) noexcept = default;
    OwnStepper& operator=(const OwnStepper&) = delete;
    OwnStepper& operator=(OwnStepper&&) noexcept = default;
    ~OwnStepper() = default;

    explicit operator bool() const { return stepper_ != nullptr; }
    integrators::Stepper* operator->() const { return stepper_.get(); }
    integrators::Stepper& operator*() const { return *stepper_; }

private:
    std::unique_ptr<integrators::Stepper> stepper_;
};

/// A stepper and its time: enough to take the same steps again.
struct Motion {
    OwnStepper stepper;
    Clock clock;
    Index steps = 0;
    bool is_adaptive = false;

    /// Above 0.
    double next_step() const {
        const double wanted = is_adaptive ? std::abs(stepper->wanted_step()) : 0;
        return wanted > 0 ? wanted : clock.tick;
    }
    void step(double dt, integrators::Watch* watch, const Control& control) {
        const double taken = stepper->step(clock.time(), dt, watch, control);
        if (!(std::abs(taken) > 0)) refuse_standstill();
        clock.advance(taken);
        ++steps;
    }
    [[noreturn]] void refuse_standstill() const;
};

/// One course of the bodies through time, with all that has happened on it. A copy goes its own
/// way.
class Track {
public:
    /// `options` have their summation, and their dt unless `choose_step` follows. The masses and
    /// radii become its own.
    Track(Regrouping::Result start, const SimulationOptions& options);
    Track(const SavedState& state, const Device& device, const SimulationOptions& options);
    void save(SavedState& state) const;

    /// What to do about an event that stops the simulation.
    enum class Stops : std::uint8_t { heed, put_off };

    /// Takes a step of `dt` or less, and deals with its events. Where it returns one that stops the
    /// simulation instead, it must `go_back`.
    std::optional<Finding> step(double dt, const SimulationOptions& options, Stops stops,
                                const Control& control) {
        if (lookout_.is_needed(motion_.clock.time(), dt) || sentry_.is_awake() ||
            ledger_.has_open_passages())
            return watched_step(dt, options, stops, control);
        motion_.step(dt, nullptr, control);
        sentry_.rest();
        lookout_.forget();
        return {};
    }
    /// Takes the motion as it was before the last step.
    void go_back(Motion motion);
    /// The event has stopped the simulation, and is not to do so again.
    void excuse(const Finding& stop) { excused_.push_back(stop); }
    /// For a track that has been stopped where it stood.
    void enter_excused();

    /// Starts a new stepper from these bodies, at `options.time`.
    void restart(Regrouping::Result start, const SimulationOptions& options);
    /// For a track that has not moved since it was started without a dt.
    void choose_step(const SimulationOptions& options);
    /// Begins a new grid of steps.
    void set_clock(double time, double dt) { motion_.clock = {std::abs(dt), time}; }
    void count_steps_as(Index steps) { motion_.steps = steps; }
    void slim() { motion_.stepper->slim(); }

    const Motion& motion() const { return motion_; }
    const std::shared_ptr<const Roster>& roster() const { return roster_; }
    const Ledger& ledger() const { return ledger_; }
    double energy_removed() const { return energy_removed_; }
    double interactions() const;
    const integrators::Advice& advice() const { return *advice_; }
    /// They may be the stepper's own.
    Bodies bodies(const Control& control = {}) const;
    Regrouping regroup() const { return {bodies(), *roster_}; }

private:
    class Relay;

    void start_from(Regrouping::Result start, const SimulationOptions& options,
                    const integrators::Pins& pins);
    std::optional<Finding> watched_step(double dt, const SimulationOptions& options, Stops stops,
                                        const Control& control);
    bool would_stop(const Finding& finding, const SimulationOptions& options) const;
    void settle_excused(double from, double to);
    void act_on_findings(const SimulationOptions& options);

    std::shared_ptr<const Roster> roster_;
    std::shared_ptr<const integrators::Advice> advice_;
    Motion motion_;
    Ledger ledger_;
    Lookout lookout_;
    Sentry sentry_;
    std::vector<Finding> excused_;
    double energy_removed_ = 0;
    /// Those of the forces before the last restart.
    double earlier_interactions_ = 0;
    /// Of the step under way.
    std::vector<Finding> findings_;
};

} // namespace quern::nbody::simulation
