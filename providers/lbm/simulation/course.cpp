#include "lbm/simulation/course.hpp"

#include "lbm/simulation/failure.hpp"

namespace quern::lbm::simulation {

void Course::run(Index steps, bool until_settled, const Control& control) {
    if (steps < 0) throw InvalidArgument("a flow cannot take {} steps", steps);
    if (is_running_) throw InvalidArgument("a listener may not advance its own simulation");
    if (failure_) std::rethrow_exception(failure_);
    is_running_ = true;
    const auto leave = [](bool* is_running) { *is_running = false; };
    const std::unique_ptr<bool, decltype(leave)> running(&is_running_, leave);

    const Index first = *steps_;
    const Index end = first + std::min(steps, std::numeric_limits<Index>::max() - first);
    const Index verdict = lookout_.beat() * beats_per_verdict;
    lookout_.deliver();
    while (*steps_ < end && !(until_settled && lookout_.judge().regime() != Regime::developing)) {
        const Index begin = *steps_;
        control.report(static_cast<double>(begin - first) / static_cast<double>(steps));
        Index until = std::min(end, begin + pace_.steps());
        if (until_settled) until = std::min(until, (begin / verdict + 1) * verdict);
        pace_.start();
        try {
            queue_steps(until);
        } catch (const InvalidArgument&) {
            // A modulation has failed, between two steps.
            collect();
            throw;
        } catch (...) {
            failure_ = std::current_exception();
            throw;
        }
        collect();
        pace_.finished(*steps_ - begin);
    }
    if (control.progress) control.progress(1);
}

void Course::queue_steps(Index until) {
    auto& step = *steps_;
    while (step < until && !lookout_.is_full()) {
        Index stop = std::min(until, lookout_.next_stop(step));
        if (averages_) stop = std::min(stop, averages_->next_step());
        const auto scales = scales_.from(step, stop - step);
        lookout_.look_ahead(block_, step);
        block_.advance(scales);
        step += scales.shape()[0];
        lookout_.look(block_, step);
        average_if_due();
    }
}

void Course::average_if_due() {
    if (averages_ && averages_->next_step() == steps()) averages_->sample(block_);
}

void Course::collect() {
    try {
        const auto fault = block_.fault();
        const Index last_sound = fault ? resumed_at_ + fault->step : steps();
        lookout_.digest(last_sound);
        if (fault) throw ComputationFailed("{}", describe_failure(scene_, last_sound, fault->cell));
    } catch (...) {
        failure_ = std::current_exception();
    }
    lookout_.deliver();
    if (failure_) std::rethrow_exception(failure_);
}

} // namespace quern::lbm::simulation
