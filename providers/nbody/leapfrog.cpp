#include "nbody/arguments.hpp"

#include <quern/dense.hpp>
#include <quern/nbody.hpp>

#include <chrono>

namespace quern::nbody {
namespace {

void require_finite(const Bodies& bodies, Index step) {
    for (const auto* tensor : {&bodies.positions, &bodies.velocities}) {
        const auto values = tensor->to_vector<double>();
        const auto bad = std::ranges::find_if(values, [](double x) { return !std::isfinite(x); });
        if (bad != values.end())
            throw ComputationFailed(
                "body {} has left the range of {} by step {}: try a smaller time "
                "step, some softening, or units nearer to 1",
                (bad - values.begin()) / 3 + 1, tensor->dtype(), step);
    }
}

/// Says at which steps to wait for the device and look at the bodies: about ten times a second, so
/// that a queue never runs far ahead of the progress shown, and a stop comes promptly.
class Pace {
public:
    bool is_due(Index step) const { return step >= next_; }
    void looked(Index step) {
        const auto now = std::chrono::steady_clock::now();
        const bool was_quick = now - last_ < std::chrono::milliseconds(70);
        interval_ = was_quick ? 2 * interval_ : interval_;
        next_ = step + interval_;
        last_ = now;
    }

private:
    Index interval_ = 1;
    Index next_ = 1;
    std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

} // namespace

void leapfrog(const Bodies& bodies, const Integration& integration, const Control& control) {
    const auto& [masses, x, v, radii] = bodies;
    const auto [dt, steps, gravity] = integration;
    check_velocities(bodies);
    if (!std::isfinite(dt)) throw InvalidArgument("the time step is {}", dt);
    if (steps < 0) throw InvalidArgument("the number of steps is {}", steps);
    if (steps == 0) return;

    const CallOptions stoppable{.control = {control.stop}};
    const auto attributes = attributes_of(gravity);
    const auto a = accelerations(x, masses, gravity, stoppable);
    Pace pace;
    for (Index step = 1; step <= steps; ++step) {
        // One step's closing half kick and the next one's opening half kick are a single kick.
        dense::axpy(step == 1 ? dt / 2 : dt, a, v);
        dense::axpy(dt, v, x);
        invoke_into("nbody.accelerations", {x, masses}, {&a, 1}, attributes, stoppable);
        if (!pace.is_due(step)) continue;
        require_finite(bodies, step);
        control.report(static_cast<double>(step) / static_cast<double>(steps));
        pace.looked(step);
    }
    dense::axpy(dt / 2, a, v);
    require_finite(bodies, steps);
    if (control.progress) control.progress(1);
}

} // namespace quern::nbody
