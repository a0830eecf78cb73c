#pragma once

#include <quern/shape.hpp>

#include <chrono>

namespace quern::lbm::simulation {

/// How many steps to queue before waiting for the device: about an eighth of a second's worth.
class Pace {
public:
    explicit Pace(Index cells) : steps_(std::max<Index>((1 << 20) / cells, 1)) {}

    Index steps() const { return steps_; }

    void start() { began_ = Clock::now(); }

    /// A batch that was cut short says little, unless it took too long even so.
    void finished(Index steps) {
        const double seconds = std::chrono::duration<double>(Clock::now() - began_).count();
        const double fitting = static_cast<double>(steps) * std::min(aim / seconds, 4.);
        const auto wanted = static_cast<Index>(std::clamp(fitting, 1., 1e9));
        steps_ = seconds > aim ? wanted : std::max(steps_, wanted);
    }

private:
    using Clock = std::chrono::steady_clock;
    static constexpr double aim = 0.125;

    Index steps_;
    Clock::time_point began_{};
};

} // namespace quern::lbm::simulation
