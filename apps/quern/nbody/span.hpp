// How far a run goes, and when it is looked at on the way.
#pragma once

#include "arguments.hpp"

#include <quern/nbody/simulation.hpp>

namespace quern::command::gravity {

/// What `--dt`, `--steps` and `--time` ask for. One of the last two is given.
struct Span {
    explicit Span(const Arguments& arguments);

    /// A guess, where they depend on a time step that is yet to be chosen.
    Index expected_steps() const;
    /// With `--time`, the step in that direction, and shortened so that a whole number of them ends
    /// there.
    double fitted(double step) const;

    std::optional<double> dt;
    std::optional<double> time;
    std::optional<Index> steps;
};

/// For a sentence.
std::string time_text(double time);

/// A place in a run. Between two steps, `steps` counts the whole ones.
struct Moment {
    Index steps = 0;
    double time = 0;
};

/// The multiples of a number of steps, or of a time that has the run's sign. With neither, never.
struct Cadence {
    Index steps = 0;
    double time = 0;

    std::optional<Index> next_step(const Moment& now) const;
    std::optional<double> next_time(const Moment& now) const;
    /// Whether one lies after `before`, and not after `now`.
    bool has_come(const Moment& before, const Moment& now) const;
};

/// From `--every` or `--every-steps`.
std::optional<Cadence> requested_cadence(const Arguments& arguments, double direction);

/// About so many looks over the run. They fall on whole steps where the number of those is known,
/// and are then at least `gap` steps apart.
Cadence spread_cadence(const Span& span, const nbody::SimulationOptions& options, Index looks,
                       Index gap);

} // namespace quern::command::gravity
