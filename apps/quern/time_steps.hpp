#pragma once

#include "arguments.hpp"

#include <quern/nbody.hpp>

namespace quern::command {

struct Schedule {
    double dt = 0;
    Index steps = 0;
    double time = 0;
};

/// What `--dt`, `--steps` and `--time` ask for.
class StepRequest {
public:
    explicit StepRequest(const Arguments& arguments);

    /// A guess, where they depend on a time step that is yet to be chosen.
    Index expected_steps() const;
    /// With `--time`, the step is shortened so that a whole number of them ends there.
    Schedule schedule(const std::function<double()>& choose_dt) const;

private:
    std::optional<double> dt_;
    std::optional<double> time_;
    std::optional<Index> steps_;
};

/// A hundredth of the shortest time in which a body falls, or moves, across the distance to what
/// attracts it, rounded down to one digit. It knows nothing of later encounters.
double suitable_time_step(const nbody::Bodies& bodies, const nbody::Gravity& gravity,
                          const Control& control);

} // namespace quern::command
