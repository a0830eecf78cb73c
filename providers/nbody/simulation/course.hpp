#pragma once

#include "nbody/simulation/track.hpp"

namespace quern::nbody::simulation {

/// How far to go by whole steps.
struct Goal {
    /// 1 or -1.
    double direction = 1;
    Index steps = std::numeric_limits<Index>::max();
    std::optional<double> time{};
};

/// What a Simulation is made of: a track that keeps to its grid of steps, and a copy of it that is
/// shown while the time lies between two of them.
class Course {
public:
    Course(const Bodies& bodies, SimulationOptions options, const Control& control);
    Course(const SavedState& state, const Device& device, std::vector<Force> forces);
    SavedState save();

    std::optional<Event> advance_to(double time, const Control& control);
    std::optional<Event> advance_steps(const Goal& goal, const Control& control);
    /// Goes on from the bodies as they are shown, once `edit` has changed them.
    void regroup(const std::function<void(Regrouping&)>& edit);

    const Track& shown() const { return part_ ? *part_ : whole_; }
    double time() const { return time_; }
    double next_step() const { return whole_.motion().next_step(); }
    /// With their dt, which is chosen now if bodies have been added since it last was.
    const SimulationOptions& options(const Control& control = {});

private:
    std::optional<Event> take_whole_steps(const Goal& goal, const Control& control);
    std::optional<Finding> take_whole_step(double dt, const Control& control);
    std::optional<Finding> show_part(double time, Track::Stops stops, const Control& control);
    Event stop_at(const Finding& stop);

    void drop_anchor(double direction);
    /// Repeats the steps from the anchor up to this count, or up to one that loses a body.
    Motion replay(Index steps, bool until_lost);
    void require_finite();

    SimulationOptions options_;
    bool chooses_summation_ = false;
    bool chooses_dt_ = false;
    Track whole_;
    std::optional<Track> part_;
    /// As the caller named it, where that is within rounding of the track's.
    double time_ = 0;

    /// The motion a few steps back: a stop returns to it, and the search for a failed step.
    struct Anchor {
        Motion motion;
        std::shared_ptr<const Roster> roster;
        double direction = 1;
    };
    std::unique_ptr<Anchor> anchor_;
    /// Until a new one is due.
    Index steps_on_anchor_ = 0;
};

} // namespace quern::nbody::simulation
