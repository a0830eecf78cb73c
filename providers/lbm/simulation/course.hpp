#pragma once

#include "lbm/simulation/averages.hpp"
#include "lbm/simulation/identity.hpp"
#include "lbm/simulation/lookout.hpp"
#include "lbm/simulation/pace.hpp"
#include "lbm/simulation/scales.hpp"

namespace quern::lbm::simulation {

/// A block, and all that goes through time with it. Its parts refer to its scene, so it stays put.
class Course {
public:
    /// From the flow's start, or from a saved state.
    Course(Flow flow, const SavedState* state, const SimulationOptions& options,
           const Control& control);
    Course(const Course&) = delete;
    Course& operator=(const Course&) = delete;
    ~Course() = default;

    void run(Index steps, bool until_settled, const Control& control);
    SavedState save();

    const Scene& scene() const { return scene_; }
    Block& block() { return block_; }
    Lookout& lookout() { return lookout_; }
    /// Null until something is averaged.
    const Averages* averages() const {
        return averages_ && averages_->count() > 0 ? &*averages_ : nullptr;
    }
    Index steps() const { return *steps_; }

private:
    Block new_block(const SavedState* state, const Control& control);
    void restore(const SavedState& state, const Control& control);
    void queue_steps(Index until);
    void average_if_due();
    void collect();

    Scene scene_;
    Identity identity_;
    bool is_driven_ = false;
    Block block_;
    Lookout lookout_;
    std::optional<Averages> averages_;
    Scales scales_{scene_};
    Pace pace_{scene_.domain().whole().size()};
    /// Saved states look at it, to know whether their populations are still there.
    std::shared_ptr<Index> steps_ = std::make_shared<Index>(0);
    Index resumed_at_ = 0;
    bool is_running_ = false;
    /// Why it cannot go on.
    std::exception_ptr failure_;
};

} // namespace quern::lbm::simulation
