// Takes a simulation to the end of its span, and pauses where it is to be looked at.
#pragma once

#include "nbody/span.hpp"

namespace quern::command::gravity {

struct Visit {
    Cadence cadence;
    std::function<void()> look;
};

class Driver {
public:
    /// `steps` are the whole ones that the simulation has behind it.
    Driver(nbody::Simulation& simulation, const Span& span, Index steps);

    /// Returns the event that stopped it early. Visits that fall together come in the order given.
    std::optional<nbody::Event> run(const std::vector<Visit>& visits, const Control& control);

    Moment now() const { return {steps_, simulation_.time()}; }
    /// Spent advancing, without the visits.
    double seconds() const { return seconds_; }

private:
    struct Goal {
        std::optional<Index> steps;
        std::optional<double> time;
    };

    bool is_done() const;
    Goal next_goal(const std::vector<Visit>& visits) const;
    double fraction_done(const Goal& goal) const;
    std::optional<nbody::Event> advance(const Goal& goal, const Control& control);

    nbody::Simulation& simulation_;
    const Span& span_;
    double direction_;
    Index steps_;
    double seconds_ = 0;
};

} // namespace quern::command::gravity
