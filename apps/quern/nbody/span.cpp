#include "nbody/span.hpp"

#include "nbody/method.hpp"

#include <fmt/format.h>

namespace quern::command::gravity {
namespace {

constexpr Index most_steps = 1'000'000'000'000'000;
/// 0.07 / 0.01 is a little over 7 in binary, which must not cost an eighth step.
constexpr double rounding = 1e-15;

double steps_within(double time, double step) {
    return std::max(std::ceil(std::abs(time / step) * (1 - rounding)), 1.0);
}

double multiples_reached(double time, double interval) {
    return std::floor(time / interval * (1 + 4 * rounding));
}

} // namespace

Span::Span(const Arguments& arguments)
    : dt(arguments.real("dt")), time(arguments.real("time")),
      steps(arguments.integer("steps", 0, most_steps)) {
    if (steps && time) throw InvalidArgument("give --steps or --time, not both");
    if (!steps && !time) throw InvalidArgument("say how far to integrate: --steps N or --time T");
    if (dt == 0) throw InvalidArgument("--dt must not be 0");
    if (dt && time && *dt < 0 && *time > 0)
        throw InvalidArgument("a negative --dt never reaches --time {}", *time);
}

Index Span::expected_steps() const {
    if (!time) return steps.value_or(0);
    return dt ? static_cast<Index>(std::min<double>(steps_within(*time, *dt), most_steps)) : 1000;
}

double Span::fitted(double step) const {
    if (!time || *time == 0) return step;
    const double count = steps_within(*time, step);
    if (count > most_steps)
        throw InvalidArgument(
            "--time {} takes {} steps of {}, which is too many. Take a larger --dt", *time,
            rounded(count), step);
    const double shortened = *time / count;
    // A step that fits already keeps its bits, so a longer run passes through the same states.
    return std::abs(shortened / step) > 1 - rounding ? std::copysign(step, *time) : shortened;
}

std::string time_text(double time) { return fmt::format("{:.7g}", time); }

std::optional<Index> Cadence::next_step(const Moment& now) const {
    if (steps == 0) return std::nullopt;
    return (now.steps / steps + 1) * steps;
}

std::optional<double> Cadence::next_time(const Moment& now) const {
    if (time == 0) return std::nullopt;
    return (multiples_reached(now.time, time) + 1) * time;
}

bool Cadence::has_come(const Moment& before, const Moment& now) const {
    if (steps != 0) return now.steps / steps > before.steps / steps;
    return time != 0 && multiples_reached(now.time, time) > multiples_reached(before.time, time);
}

std::optional<Cadence> requested_cadence(const Arguments& arguments, double direction) {
    const auto steps = arguments.integer("every-steps", 1, most_steps);
    const auto time = arguments.real("every");
    if (steps && time) throw InvalidArgument("give --every or --every-steps, not both");
    if (steps) return Cadence{.steps = *steps};
    if (!time) return std::nullopt;
    if (*time == 0) throw InvalidArgument("--every must not be 0");
    if (const double looks = std::abs(arguments.real("time").value_or(0) / *time); looks > 1e12)
        throw InvalidArgument("--every {} would write {} times, which is too many", *time,
                              rounded(looks));
    return Cadence{.time = std::copysign(*time, direction)};
}

Cadence spread_cadence(const Span& span, const nbody::SimulationOptions& options, Index looks,
                       Index gap) {
    if (span.time && has_free_steps(options))
        return {.time = *span.time / static_cast<double>(looks)};
    const auto steps = span.time ? static_cast<Index>(steps_within(*span.time, options.dt))
                                 : span.steps.value_or(0);
    return {.steps = std::max(divide_up(steps, looks), gap)};
}

} // namespace quern::command::gravity
