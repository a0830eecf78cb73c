#pragma once

#include <quern/shape.hpp>

#include <algorithm>
#include <chrono>

namespace quern::nbody::simulation {

/// Says after which steps to wait for the device and look at the bodies: about ten times a second,
/// so that a queue never runs far ahead of the progress shown. No other step reads the clock.
class Pace {
public:
    explicit Pace(Index first_interval) : interval_(first_interval), left_(first_interval) {}

    bool is_due_after_step() { return --left_ == 0; }

    void looked() {
        using namespace std::chrono_literals;
        const auto now = std::chrono::steady_clock::now();
        const bool is_first = last_ == decltype(last_){};
        if (!is_first && now - last_ < 70ms) interval_ *= 2;
        if (!is_first && now - last_ > 200ms) interval_ = std::max<Index>(interval_ / 2, 1);
        left_ = interval_;
        last_ = now;
    }

private:
    Index interval_;
    Index left_;
    std::chrono::steady_clock::time_point last_{};
};

} // namespace quern::nbody::simulation
