#pragma once

#include "lbm/simulation/archive.hpp"

namespace quern::lbm::simulation {

/// Follows the means of many values from one window of time to the next, to tell where they are
/// heading and how much they flutter on the way.
class Trend {
public:
    struct Finding {
        /// The most that a mean has yet to change. None in the first two windows.
        std::optional<double> to_come{};
        /// The largest departure from the mean in this window, estimated from the variances.
        double flutter = 0;
        std::vector<double> variances{};
    };

    /// A change below `noise` must keep its direction for longer to count as a drift.
    Trend(std::size_t size, double noise)
        : noise_(noise), means_(size), changes_(size), sums_(size), squares_(size) {}

    void add(std::span<const double> values, double weight);
    /// Ends the window whose middle is at `time`. Each value is measured against its scale, or 1.
    Finding close(double time, std::span<const double> scales = {});

    void keep(const Archive& archive);

private:
    double extrapolate(double change, double time, bool keeps_direction);

    double noise_;
    std::vector<double> means_;
    std::vector<double> changes_;
    /// Of the departures from the last window's means, which spares their digits.
    std::vector<double> sums_;
    std::vector<double> squares_;
    double weight_ = 0;
    Index windows_ = 0;
    /// For how many of them the changes have kept their direction.
    Index kept_ = 0;
    double time_ = 0;
    /// The last rate of change, its time, and how fast it was dying away.
    double rate_ = 0;
    double rate_time_ = 0;
    double decay_ = 0;
};

} // namespace quern::lbm::simulation
