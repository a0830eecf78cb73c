#include "nbody/simulation/sentry.hpp"

#include "nbody/masses.hpp"
#include "nbody/simulation/choices.hpp"
#include "nbody/simulation/paths.hpp"

namespace quern::nbody::simulation {
namespace {

/// The glimpses take 72 bytes a body.
constexpr Index most_guarded = 100'000;
constexpr Index most_scheduled_sources = 24;
constexpr double longest_rest = 256;

/// A pair is unresolved where it falls together within two steps, or flies by within one and is
/// deflected by a tenth of a radian. So the cube of its distance is below this many strengths.
constexpr double widest_unresolved = 20;

bool is_too_quick(double distance, double way_squared, double strength) {
    if (distance * distance * distance < 4 * strength) return true;
    return distance * distance < way_squared && 2 * strength > 0.1 * distance * way_squared;
}

} // namespace

Sentry::Sentry(std::shared_ptr<const Roster> roster, const SimulationOptions& options,
               const Tensor& positions, Index centre)
    : roster_(std::move(roster)), dtype_(positions.dtype()), dt_(std::abs(options.dt)),
      softening_(options.gravity.softening * options.gravity.softening), centre_(centre) {
    const Index n = roster_->count();
    if (options.encounters.action == OnEncounter::ignore || is_adaptive(options) ||
        !roster_->masses.device().is_host() || dt_ == 0 || n < 2 || n > most_guarded)
        return;
    const auto masses = roster_->host_masses();
    const double per_mass = std::abs(options.gravity.G) * dt_ * dt_;
    const double strongest = 2 * per_mass * std::ranges::max(masses);
    if (centre_ < 0 && widest_unresolved * strongest <= std::pow(options.gravity.softening, 3))
        return;

    sources_ = rows_with_mass(masses);
    for (const double mass : masses) {
        strengths_.push_back(per_mass * mass);
        if (centre_ >= 0) hill_factors_.push_back(std::pow(mass / (3 * masses[centre_]), 2.0 / 3));
    }
    if (std::ssize(sources_) <= most_scheduled_sources) due_.assign(n, 0);
    next_look_ = 0;
    glimpses_[0].time = options.time;
    Rows(positions).copy_to(glimpses_[0].positions);
    glimpses_[1] = glimpses_[2] = glimpses_[0];
}

bool Sentry::sees(const integrators::Sighting& sighting) {
    glimpses_[2].time = sighting.time;
    copy_rows(sighting.on_host, dtype_, glimpses_[2].positions);
    return false;
}

void Sentry::examine(std::vector<Finding>& findings) {
    ++steps_;
    if (due_.empty())
        examine_jolted(findings);
    else if (steps_ >= next_look_)
        examine_due(findings);
    if (due_.empty()) std::swap(glimpses_[0], glimpses_[1]);
    std::swap(glimpses_[1], glimpses_[2]);
}

void Sentry::examine_due(std::vector<Finding>& findings) {
    next_look_ = off_duty;
    for (Index i = 0; i < std::ssize(due_); ++i) {
        if (due_[i] <= steps_) due_[i] = steps_ + examine_body(i, findings);
        next_look_ = std::min(next_look_, due_[i]);
    }
    // A pair with mass is examined by only one of the two, but any of them can deflect the others.
    Index soonest = off_duty;
    for (const Index j : sources_) soonest = std::min(soonest, due_[j]);
    for (const Index j : sources_) due_[j] = soonest;
    if (std::ssize(due_) <= most_scheduled_sources) std::ranges::fill(due_, next_look_);
}

Index Sentry::examine_body(Index i, std::vector<Finding>& findings) const {
    const auto& before = glimpses_[1].positions;
    const auto& now = glimpses_[2].positions;
    const double span = glimpses_[2].time - glimpses_[1].time;
    const double per_step = span == 0 ? 0 : dt_ * dt_ / (span * span);
    const bool has_mass = strengths_[i] != 0;
    // One over the steps that it takes to fly, and to fall, to the nearest: squared, and to the
    // 4th.
    double flying = span == 0 ? 1 : 0;
    double falling = 0;
    for (const Index j : sources_) {
        if (has_mass && j >= i) break;
        const Vector apart = now[i] - now[j];
        const double inverse = 1 / (squared(apart) + softening_);
        const double strength = strengths_[i] + strengths_[j];
        const double fall = strength * strength * inverse * inverse * inverse;
        falling = std::max(falling, fall);
        if (i == centre_ || j == centre_) continue;
        double flight = squared(apart - (before[i] - before[j])) * per_step * inverse;
        if (centre_ >= 0 && 4 * hill_radius_squared(i, j, glimpses_[2]) * inverse > 1) flight = 1;
        flying = std::max(flying, flight);
        if (!(flight < 0.1 && fall < 0.01)) judge(i, j, glimpses_[1], glimpses_[2], findings);
    }
    // A body that flies and falls arrives sooner than by either.
    const double pace = std::sqrt(4 * flying + 2 * std::sqrt(falling));
    return pace < 1 ? static_cast<Index>(std::min(1 / pace, longest_rest)) : 1;
}

void Sentry::examine_jolted(std::vector<Finding>& findings) const {
    const auto& [first, second, third] = glimpses_;
    const Index n = roster_->count();
    const double early = second.time - first.time;
    const double late = third.time - second.time;
    if (early * late <= 0) return;
    const auto way_of = [&](Index i) { return third.positions[i] - second.positions[i]; };
    Vector drift{};
    double spread = 0;
    for (Index i = 0; i < n; ++i) {
        drift = drift + way_of(i);
        spread += squared(way_of(i));
    }
    const auto count = static_cast<double>(n);
    const double limit = 0.05 * 0.05 * (spread - squared(drift) / count) / count;
    const double ratio = late / early;
    for (Index i = 0; i < n; ++i) {
        Vector jolt = way_of(i) - ratio * (second.positions[i] - first.positions[i]);
        if (centre_ >= 0) {
            const Vector inwards = second.positions[centre_] - second.positions[i];
            const double stretch = late * (early + late) / (2 * dt_ * dt_);
            const double square = squared(inwards);
            jolt = jolt - strengths_[centre_] * stretch / (square * std::sqrt(square)) * inwards;
        }
        if (!(squared(jolt) > limit)) continue;
        for (const Index j : sources_) {
            const double square = squared(second.positions[i] - second.positions[j]);
            // The culprit's pull at the middle glimpse makes up a good part of the jolt.
            const double strength = 4 * (strengths_[i] + strengths_[j]);
            if (square * square * limit > strength * strength) continue;
            if (j == i || j == centre_) continue;
            judge(i, j, first, second, findings);
            judge(i, j, second, third, findings);
        }
    }
}

double Sentry::hill_radius_squared(Index i, Index j, const Glimpse& glimpse) const {
    return std::max(hill_factors_[i], hill_factors_[j]) *
           squared(glimpse.positions[j] - glimpse.positions[centre_]);
}

void Sentry::judge(Index i, Index j, const Glimpse& from, const Glimpse& to,
                   std::vector<Finding>& findings) const {
    const double span = to.time - from.time;
    if (span == 0) return;
    const Vector start = from.positions[i] - from.positions[j];
    const Vector end = to.positions[i] - to.positions[j];
    const auto [fraction, distance] = nearest_on_chord(start, end);
    const double softened = distance * distance + softening_;
    const double way = squared(end - start) * (dt_ * dt_ / (span * span));
    const bool is_within_hill = centre_ >= 0 && softened < hill_radius_squared(i, j, to);
    if (!is_within_hill && !is_too_quick(std::sqrt(softened), way, strengths_[i] + strengths_[j]))
        return;
    const auto [first, second] = std::minmax(roster_->ids[i], roster_->ids[j]);
    const double time = from.time + fraction * span;
    findings.push_back({{Event::Kind::unresolved, time, first, second, distance}, time, distance});
}

void Sentry::save(SavedState& state, const Device& host) const {
    if (next_look_ == off_duty) return;
    std::vector<Index> waits = due_;
    for (auto& wait : waits) wait = std::max<Index>(wait - steps_, 0);
    state.items["sentry.waits"] = Tensor::from(waits, {std::ssize(waits)}, host);
    for (const int k : {0, 1}) {
        state.items[message("sentry.time{}", k)] = glimpses_[k].time;
        state.items[message("sentry.positions{}", k)] = tensor_of(glimpses_[k].positions, host);
    }
}

void Sentry::restore(const SavedState& state) {
    if (next_look_ == off_duty || !state.has("sentry.waits")) return;
    due_ = state.tensor("sentry.waits", i64, {std::ssize(due_)}).to_vector<Index>();
    for (auto& wait : due_) wait = std::clamp(wait, Index{0}, static_cast<Index>(longest_rest));
    next_look_ = due_.empty() ? 0 : std::ranges::min(due_);
    for (const int k : {0, 1}) {
        glimpses_[k].time = state.get<double>(message("sentry.time{}", k));
        Rows(state.tensor(message("sentry.positions{}", k), f64, {roster_->count(), 3}))
            .copy_to(glimpses_[k].positions);
    }
}

} // namespace quern::nbody::simulation
