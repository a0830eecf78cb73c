#include "time_steps.hpp"

#include <fmt/format.h>

namespace quern::command {
namespace {

constexpr Index most_steps = 1'000'000'000'000'000;

std::array<double, 3> mean_velocity(const std::vector<double>& masses,
                                    const std::vector<double>& velocities) {
    std::array<double, 3> mean{};
    double total = 0;
    for (const double mass : masses) total += mass;
    for (std::size_t i = 0; i < velocities.size() && total > 0; ++i)
        mean[i % 3] += masses[i / 3] / total * velocities[i];
    return mean;
}

} // namespace

StepRequest::StepRequest(const Arguments& arguments)
    : dt_(arguments.real("dt")), time_(arguments.real("time")),
      steps_(arguments.integer("steps", 0, most_steps)) {
    if (steps_ && time_) throw InvalidArgument("give --steps or --time, not both");
    if (!steps_ && !time_) throw InvalidArgument("say how far to integrate: --steps N or --time T");
    if (dt_ == 0) throw InvalidArgument("--dt must not be 0");
    if (dt_ && time_ && *dt_ < 0 && *time_ > 0)
        throw InvalidArgument("a negative --dt never reaches --time {}", *time_);
}

Index StepRequest::expected_steps() const {
    if (steps_) return *steps_;
    return dt_ ? schedule({}).steps : 1000;
}

Schedule StepRequest::schedule(const std::function<double()>& choose_dt) const {
    const double dt = dt_ ? *dt_ : choose_dt();
    const double time = time_.value_or(0);
    if (steps_) return {dt, *steps_, dt * static_cast<double>(*steps_)};
    if (time == 0) return {dt, 0, 0};
    // 0.07 / 0.01 is a little over 7 in binary, which must not cost an eighth step.
    const double steps = std::max(std::ceil(std::abs(time / dt) * (1 - 1e-15)), 1.0);
    if (steps > most_steps)
        throw InvalidArgument(
            "--time {} takes {} steps of {}, which is too many. Take a larger --dt", time,
            rounded(steps), dt);
    return {time / steps, static_cast<Index>(steps), time};
}

double suitable_time_step(const nbody::Bodies& bodies, const nbody::Gravity& gravity,
                          const Control& control) {
    const auto& [masses, positions, velocities, radii] = bodies;
    const auto a = nbody::accelerations(positions, masses, gravity, {control}).to_vector<double>();
    const auto potential =
        nbody::potentials(positions, masses, gravity, {control}).to_vector<double>();
    const auto v = velocities.to_vector<double>();
    const auto drift = mean_velocity(masses.to_vector<double>(), v);

    double shortest = std::numeric_limits<double>::infinity();
    for (std::size_t i = 0; i < potential.size(); ++i) {
        const double pull = std::hypot(a[3 * i], a[3 * i + 1], a[3 * i + 2]);
        const double speed =
            std::hypot(v[3 * i] - drift[0], v[3 * i + 1] - drift[1], v[3 * i + 2] - drift[2]);
        // Near one mass, the potential over the acceleration is the distance to it.
        const double depth = std::abs(potential[i]);
        const double time = depth / pull / std::max(std::sqrt(depth), speed);
        if (time > 0) shortest = std::min(shortest, time);
    }
    // Without forces, any step is exact.
    if (!std::isfinite(shortest)) return 0.01;
    const auto digits = fmt::format("{:e}", shortest / 100);
    return real_from(digits.front() + digits.substr(digits.find('e')), "the time step");
}

} // namespace quern::command
