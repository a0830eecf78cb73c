#pragma once

#include <quern/shape.hpp>

#include <chrono>

namespace quern::lbm::simulation {

/// How many steps to queue before waiting for the device: about an eighth of a second's worth. A
/// processor is fastest with ten steps in a call, which it gets if they take less than a second.
class Pace {
public:
    /// Until it is measured, a cell takes 10 ns.
    explicit Pace(Index cells)
        : steps_(std::min(fitting(static_cast<double>(cells) / 1e8), pass)) {}

    Index steps() const { return steps_; }

    void start() { began_ = Clock::now(); }

    /// A batch that was cut short says little, unless it took too long even so.
    void finished(Index steps) {
        const double seconds = std::chrono::duration<double>(Clock::now() - began_).count();
        const Index wanted = fitting(seconds / static_cast<double>(steps));
        if (steps == steps_ || seconds > 2 * aim || wanted > steps_)
            steps_ = std::min(wanted, 4 * steps_);
    }

private:
    using Clock = std::chrono::steady_clock;
    static constexpr double aim = 0.125;
    static constexpr Index pass = 10;

    static Index fitting(double seconds_per_step) {
        const auto within = [&](double seconds) {
            return static_cast<Index>(std::clamp(seconds / seconds_per_step, 1., 1e9));
        };
        return std::max(within(aim) / pass * pass, std::min(within(1), pass));
    }

    Index steps_;
    Clock::time_point began_{};
};

} // namespace quern::lbm::simulation
