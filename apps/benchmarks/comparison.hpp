#pragma once

#include <quern/runtime.hpp>

#include <functional>

namespace quern::benchmarks {

/// Does a job once, and returns the seconds that count.
using Side = std::function<double()>;

/// A side whose whole call counts.
Side timed(std::function<void()> job);

/// A side for a job that is queued on a device: its share of about 20 ms of calls in a row, until
/// the device has finished them.
Side queued(const Device& device, std::function<void()> job);

/// The one that QUERN_DEVICE names, or else all.
std::vector<Device> devices_to_time(const Runtime& runtime);

/// Runs the sides in turn, round after round, and returns the best time of each. The machine's
/// speed drifts, and this way it drifts for all.
std::vector<double> best_times(const std::vector<Side>& sides, int rounds);

/// Throws Unavailable unless this provider, and no other, has served the operation.
void require_provider(const Runtime& runtime, std::string_view operation, std::string_view name);
/// Throws CheckFailed unless the error is within the limit.
void require_accuracy(std::string_view side, double error, double limit);

struct Target {
    double limit;
    bool is_ceiling;
};
inline Target at_least(double limit) { return {limit, false}; }
inline Target at_most(double limit) { return {limit, true}; }

/// Prints the figures, and counts the targets.
class Scoreboard {
public:
    void figure(std::string_view name, double value, std::string_view unit) const;
    void judge(std::string_view name, double value, std::string_view unit, Target target);
    void not_run(std::string_view name, std::string_view reason);
    std::string summary() const;

private:
    int met_ = 0;
    int missed_ = 0;
    int not_run_ = 0;
};

} // namespace quern::benchmarks
