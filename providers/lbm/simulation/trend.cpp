#include "lbm/simulation/trend.hpp"

namespace quern::lbm::simulation {

void Trend::add(std::span<const double> values, double weight) {
    for (std::size_t k = 0; k < sums_.size(); ++k) {
        const double departure = values[k] - means_[k];
        sums_[k] += weight * departure;
        squares_[k] += weight * departure * departure;
    }
    weight_ += weight;
}

Trend::Finding Trend::close(double time, std::span<const double> scales) {
    Finding finding{.variances = std::vector<double>(means_.size())};
    double largest = 0;
    double along = 0;
    double square = 0;
    double last_square = 0;
    for (std::size_t k = 0; k < means_.size(); ++k) {
        const double scale = scales.empty() ? 1 : scales[k];
        const double shift = std::exchange(sums_[k], 0) / weight_;
        const double variance = std::exchange(squares_[k], 0) / weight_ - shift * shift;
        finding.variances[k] = std::max(variance, 0.) / (scale * scale);
        finding.flutter = std::max(finding.flutter, finding.variances[k]);
        means_[k] += shift;
        const double change = shift / scale;
        largest = std::max(largest, std::abs(change));
        along += change * changes_[k];
        square += change * change;
        last_square += changes_[k] * changes_[k];
        changes_[k] = change;
    }
    finding.flutter = std::sqrt(2 * finding.flutter);
    if (windows_ > 0) {
        const double to_come =
            extrapolate(largest, time, along > 0.5 * std::sqrt(square * last_square));
        if (windows_ > 1) finding.to_come = to_come;
    }
    weight_ = 0;
    time_ = time;
    ++windows_;
    return finding;
}

/// Noise and waves change direction from window to window. A drift keeps it, and is taken to die
/// away at the slower of its last two rates, or else to last for hundreds of windows.
double Trend::extrapolate(double change, double time, bool keeps_direction) {
    constexpr double most_windows = 256;
    const double span = time - time_;
    const double last_rate = std::exchange(rate_, change / span);
    const double last_time = std::exchange(rate_time_, time - span / 2);
    const double last_decay = std::exchange(decay_, 0);
    kept_ = keeps_direction ? kept_ + 1 : 0;
    if (kept_ < (change <= noise_ ? 3 : 1)) return 2 * change;
    if (!(rate_ > 0 && last_rate > rate_)) return most_windows * change;
    decay_ = (std::log(last_rate) - std::log(rate_)) / (rate_time_ - last_time);
    const double slower = last_decay > 0 ? std::min(decay_, last_decay) : decay_;
    double windows = 1 / std::expm1(slower * span);
    if (last_decay > decay_) {
        // A decay that slackens hides a slower part, whose share Aitken's extrapolation gives.
        const double left = std::exp(-last_decay * (rate_time_ - last_time));
        const double share = (1 - last_rate * left / rate_) / ((1 - left) * (1 - left));
        windows += std::clamp(share, 0., 1.) * most_windows / 2;
    }
    return change * std::min(windows, most_windows);
}

void Trend::keep(const Archive& archive) {
    archive.keep("means", means_);
    archive.keep("changes", changes_);
    archive.keep("sums", sums_);
    archive.keep("squares", squares_);
    archive.keep("weight", weight_);
    archive.keep("windows", windows_);
    archive.keep("kept", kept_);
    archive.keep("time", time_);
    archive.keep("rate", rate_);
    archive.keep("rate_time", rate_time_);
    archive.keep("decay", decay_);
}

} // namespace quern::lbm::simulation
