#include "lbm/simulation/judge.hpp"

#include <numbers>
#include <numeric>

namespace quern::lbm::simulation {
namespace {

/// A window is about this share of the time so far, so that slow changes show above the noise.
constexpr Index windows_in_run = 16;
/// How many windows sound and rounding noise get to die away, once the means have arrived.
constexpr Index patience = 6;

double total(const std::vector<double>& values) {
    return std::accumulate(values.begin(), values.end(), 0.);
}

/// Whether it will repeat with this period for a hundred times as long as the flow has run. With a
/// period of 0, whether it will stay as it is.
bool will_repeat(const std::function<double(double)>& modulation, double now, double period,
                 double tolerance) {
    constexpr int times = 251;
    const int phases = period > 0 ? 32 : 1;
    double size = 1;
    double worst = 0;
    double first_mean = 0;
    for (int k = 0; k < times; ++k) {
        double mean = 0;
        for (int phase = 0; phase < phases; ++phase) {
            const double time =
                now * (1 + 99 * std::pow(double(k) / times, 3)) + period * phase / phases;
            const double value = modulation(time);
            // A formula may overflow so far ahead.
            if (!std::isfinite(value)) return worst <= tolerance * size;
            size = std::max(size, std::abs(value));
            mean += value / phases;
            // The period is itself known only within the tolerance.
            worst = std::max(worst, std::abs(modulation(time + period) - value) / 16);
        }
        if (k == 0) first_mean = mean;
        worst = std::max(worst, std::abs(mean - first_mean));
    }
    return worst <= tolerance * size;
}

bool all_repeat(const Criteria& criteria, Index now, double period, double tolerance) {
    return std::ranges::all_of(criteria.modulations, [&](const auto& modulation) {
        return will_repeat(modulation, static_cast<double>(now), period, tolerance);
    });
}

} // namespace

Judge::Judge(Criteria criteria)
    : criteria_(std::move(criteria)), history_(criteria_.signals),
      velocities_(criteria_.points * criteria_.dimensions, criteria_.noise),
      densities_(criteria_.points, criteria_.noise),
      forces_(criteria_.has_bodies ? static_cast<std::size_t>(criteria_.signals) : 0,
              criteria_.noise),
      window_start_(divide_up(static_cast<Index>(std::ceil(criteria_.start)), beats_per_verdict) *
                    beats_per_verdict),
      window_end_(window_start_ + beats_per_verdict) {}

/// Hann's window keeps waves out of the means.
double Judge::weight(Index beat) const {
    const double phase = static_cast<double>(beat - window_start_) /
                         static_cast<double>(window_end_ - window_start_);
    return std::pow(std::sin(std::numbers::pi * phase), 2);
}

/// The size of the force that the signal is part of. One that vanishes is measured against a small
/// coefficient.
double Judge::scale(Index signal) const {
    if (!criteria_.has_bodies) return 1;
    double square = 0;
    for (Index part = 0; part < 3; ++part) {
        const auto samples = history_.recent(signal / 3 * 3 + part);
        square += std::pow(samples[samples.count - 1], 2);
    }
    return std::max(std::sqrt(square), 0.1);
}

void Judge::glance(std::span<const double> velocities, std::span<const double> densities) {
    if (beats() < window_start_) return;
    velocities_.add(velocities, weight(beats() + 1));
    densities_.add(densities, weight(beats() + 1));
}

void Judge::beat(std::span<const double> signals) {
    history_.add(signals);
    if (beats() <= window_start_) return;
    if (criteria_.has_bodies) forces_.add(signals, weight(beats()));
    if (beats() == window_end_) close_window();
    if (beats() % beats_per_verdict == 0 && regime_ != Regime::steady) seek_cycles();
}

void Judge::close_window() {
    const double middle = static_cast<double>(window_start_ + window_end_) / 2;
    window_start_ = window_end_;
    window_end_ +=
        std::max<Index>(beats() / (windows_in_run * beats_per_verdict), 1) * beats_per_verdict;
    std::vector<double> scales(static_cast<std::size_t>(criteria_.signals));
    for (std::size_t k = 0; k < scales.size(); ++k) scales[k] = scale(static_cast<Index>(k));
    const auto velocities = velocities_.close(middle);
    const auto forces = forces_.close(middle, scales);
    // Sound has as much energy in its density as in its velocity. Eddies have Mach² of that.
    hears_sound_ = total(velocities.variances) < 3 * total(densities_.close(middle).variances);
    without_growth_ = is_growing(velocities, forces) ? 0 : without_growth_ + 1;
    if (!velocities.to_come || !forces.to_come) return;

    const bool was_steady = regime_ == Regime::steady;
    const double allowed = tolerance() * (was_steady ? 4 : 1);
    const double to_come = std::max(*velocities.to_come, *forces.to_come);
    arrived_ = to_come <= allowed ? arrived_ + 1 : arrived_ / 2;
    const double harmless = hears_sound_ ? 100 * allowed : std::max(allowed, 8 * criteria_.noise);
    const bool is_excused = (was_steady || arrived_ >= patience) && velocities.flutter <= harmless;
    residual_ = is_excused ? to_come : std::max({to_come, velocities.flutter, forces.flutter});
    const bool is_steady = residual_ <= allowed &&
                           (was_steady || (arrived_ >= 2 && without_growth_ >= 2)) &&
                           all_repeat(criteria_, beats(), 0, tolerance());
    if (is_steady || was_steady) regime_ = is_steady ? Regime::steady : Regime::developing;
}

/// The instability of a symmetric wake shows in the lift while it is still far below any tolerance.
bool Judge::is_growing(const Trend::Finding& velocities, const Trend::Finding& forces) {
    double across = 0;
    for (std::size_t k = 0; k < forces.variances.size(); ++k)
        if (k % 3 != 0) across += forces.variances[k];
    across = std::sqrt(across);
    const bool grows = across > 1.15 * flutters_[1] || lift_swells() ||
                       velocities.flutter > std::max(1.15 * flutters_[3], criteria_.noise);
    flutters_ = {across, flutters_[0], velocities.flutter, flutters_[2]};
    return grows;
}

/// Early windows are shorter than a cycle, so this compares the last two thirds of the run.
bool Judge::lift_swells() const {
    if (!criteria_.has_bodies || criteria_.shedding_time == 0) return false;
    const auto now = static_cast<double>(beats());
    const double third = (now - criteria_.start) / 3;
    if (3 * third < criteria_.shedding_time) return true;
    const auto width_until = [&](double end) {
        double sum = 0;
        for (Index signal = 0; signal < criteria_.signals; ++signal) {
            const auto range = history_.swing(signal, end - third, end);
            if (signal % 3 != 0) sum += range.most - range.least;
        }
        return sum;
    };
    return width_until(now) > 1.5 * width_until(now - third);
}

void Judge::seek_cycles() {
    const bool was_periodic = regime_ == Regime::periodic;
    regime_ = Regime::developing;
    if (!criteria_.is_driven || (hears_sound_ && criteria_.modulations.empty())) return;
    double largest = 0;
    for (Index signal = 0; signal < criteria_.signals; ++signal)
        largest = std::max(largest, scale(signal));
    const CycleSearch search{.from = criteria_.start,
                             .tolerance = criteria_.periodic_tolerance * (was_periodic ? 4 : 1),
                             .noise = criteria_.noise * largest,
                             .least_swing =
                                 10 * std::max(tolerance(), 2 * criteria_.noise) * largest,
                             .has_lifts = criteria_.has_bodies,
                             .minds_creep = !was_periodic};
    const auto cycles = find_cycles(history_, search);
    if (!cycles) return;
    const double share = search.tolerance + 4 * criteria_.noise;
    if (!was_periodic && !all_repeat(criteria_, beats(), cycles->period, share)) return;
    cycles_ = *cycles;
    regime_ = Regime::periodic;
}

std::optional<double> Judge::residual() const {
    if (residual_ < 0) return {};
    return residual_;
}

Swing Judge::swing(Index signal, double from) const {
    const auto now = static_cast<double>(beats());
    if (regime_ == Regime::periodic) return history_.swing(signal, cycles_.from, cycles_.to);
    return history_.swing(signal, regime_ == Regime::steady ? now : from, now);
}

std::optional<double> Judge::period(Index signal, double from) const {
    if (beats() == 0) return {};
    const auto range = swing(signal, from);
    if (range.most - range.least <= 10 * tolerance() * scale(signal)) return {};
    if (regime_ == Regime::periodic) from = cycles_.from - cycles_.period / 2;
    return mean_period(history_, signal, from, static_cast<double>(beats()));
}

void Judge::keep(const Archive& archive) {
    history_.keep(archive.part("history"));
    velocities_.keep(archive.part("velocities"));
    densities_.keep(archive.part("densities"));
    forces_.keep(archive.part("forces"));
    archive.keep("window_start", window_start_);
    archive.keep("window_end", window_end_);
    archive.require(window_end_ > std::max(window_start_, beats()), "window_end");
    archive.keep("flutters", flutters_);
    archive.keep("arrived", arrived_);
    archive.keep("without_growth", without_growth_);
    archive.keep("residual", residual_);
    archive.keep("cycles.from", cycles_.from);
    archive.keep("cycles.to", cycles_.to);
    archive.keep("cycles.period", cycles_.period);
    archive.require(0 <= cycles_.from && cycles_.from <= cycles_.to &&
                        cycles_.to <= static_cast<double>(beats()),
                    "cycles.to");
    Index hears_sound = hears_sound_ ? 1 : 0;
    auto regime = static_cast<Index>(regime_);
    archive.keep("hears_sound", hears_sound, 1);
    archive.keep("regime", regime, std::ssize(regime_names) - 1);
    hears_sound_ = hears_sound != 0;
    regime_ = static_cast<Regime>(regime);

    const std::vector tolerances{tolerance(), criteria_.periodic_tolerance};
    auto kept = tolerances;
    archive.keep("tolerances", kept);
    if (kept == tolerances) return;
    regime_ = Regime::developing;
    arrived_ = 0;
}

} // namespace quern::lbm::simulation
