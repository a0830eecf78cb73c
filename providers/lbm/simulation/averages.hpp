#pragma once

#include "lbm/simulation/scene.hpp"

namespace quern::lbm::simulation {

/// The mean and variance in time of each cell's moments, on the device.
class Averages {
public:
    /// It samples at `Watch::average_from`, and then at this interval.
    Averages(const Scene& scene, Index interval);

    Index count() const { return count_; }
    Index first_step() const { return first_step_; }
    Index next_step() const { return first_step_ + count_ * interval_; }
    void sample(Block& block);

    /// Laid out as `Block::read` gives them.
    std::vector<double> means(const Region& region) const;
    std::vector<double> variances(const Region& region) const;

    /// `guard` is called before each read of the streamed items.
    void save(SavedState& state, const std::function<void()>& guard) const;
    /// Starts afresh if the averaging has yet to begin.
    void restore(const SavedState& state, Index step, const Control& control);

private:
    const Scene& scene_;
    Index first_step_;
    Index interval_;
    Index count_ = 0;
    /// The mean is `mean_` + `rest_`. Updates too small for the first add up in the second.
    Tensor mean_;
    Tensor rest_;
    Tensor variance_;
};

} // namespace quern::lbm::simulation
