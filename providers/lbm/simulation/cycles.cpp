#include "lbm/simulation/cycles.hpp"

#include <numeric>

namespace quern::lbm::simulation {
namespace {

constexpr Index least_cycles = 4;
/// With strong harmonics, a signal rises more than once in a cycle.
constexpr Index most_rises_in_cycle = 4;

double width(const Swing& swing) { return swing.most - swing.least; }

/// How much further values will move, if they creep by more than their scatter explains.
double creep_to_come(std::span<const double> values) {
    const std::size_t third = values.size() / 3;
    const auto mean_of_third = [&](std::size_t from_end) {
        const auto part = values.last(from_end * third).first(third);
        return std::accumulate(part.begin(), part.end(), 0.) / static_cast<double>(third);
    };
    const double earlier = mean_of_third(2) - mean_of_third(3);
    const double later = mean_of_third(1) - mean_of_third(2);
    double bends = 0;
    for (std::size_t k = 2; k < values.size(); ++k)
        bends += std::pow(values[k] - 2 * values[k - 1] + values[k - 2], 2);
    const double scatter = std::sqrt(bends / static_cast<double>(6 * (values.size() - 2) * third));
    if (earlier * later <= 0 || std::abs(later) <= 4 * scatter) return 0;
    const double ratio = std::min(later / earlier, 1 - 1e-4);
    return std::abs(later) * ratio / (1 - ratio);
}

class CycleFinder {
public:
    CycleFinder(std::vector<Series> signals, const CycleSearch& search)
        : signals_(std::move(signals)), search_(search), now_(signals_.front().end()) {
        const double from = std::max(search.from, signals_.front().start);
        for (const auto& signal : signals_)
            ranges_.push_back(signal.swing(now_ - (now_ - from) / 4, now_));
        for (std::size_t k = 0; k < ranges_.size(); ++k)
            if (claim(k) > claim(lead_)) lead_ = k;
    }

    Index lead() const { return static_cast<Index>(lead_); }
    double swing() const { return width(ranges_[lead_]); }

    std::optional<Cycles> find() const {
        if (!(swing() > search_.least_swing)) return {};
        const auto rises = signals_[lead_].rises(search_.from, ranges_[lead_]);
        for (Index each = 1; each <= most_rises_in_cycle; ++each) {
            const auto ends = cycle_ends(rises, each);
            if (std::ssize(ends) <= least_cycles || !repeats(ends)) continue;
            const double from = ends[ends.size() - 1 - least_cycles];
            return Cycles{from, ends.back(), (ends.back() - from) / least_cycles};
        }
        return {};
    }

private:
    /// A lift leads unless it hardly swings, for the drag swings twice in its cycle.
    double claim(std::size_t k) const {
        return width(ranges_[k]) * (search_.has_lifts && k % 3 == 1 ? 4 : 1);
    }

    std::vector<double> cycle_ends(const std::vector<double>& rises, Index each) const {
        const double early = now_ - (now_ - search_.from) / 5;
        std::vector<double> ends;
        for (Index k = std::ssize(rises) - 1; k >= 0; k -= each) {
            if (std::ssize(ends) > least_cycles && ends.back() <= early) break;
            ends.push_back(rises[static_cast<std::size_t>(k)]);
        }
        std::ranges::reverse(ends);
        return ends;
    }

    bool repeats(const std::vector<double>& ends) const {
        std::vector<double> periods(ends.size() - 1);
        for (std::size_t k = 0; k < periods.size(); ++k) periods[k] = ends[k + 1] - ends[k];
        const auto [shortest, longest] = std::ranges::minmax(periods);
        const double share = search_.tolerance + search_.noise / swing();
        if (longest - shortest > share * longest || now_ - ends.back() > 1.5 * longest)
            return false;
        for (std::size_t k = 0; k < signals_.size(); ++k)
            if (!agrees(k, ends, share * std::max(swing(), width(ranges_[k])))) return false;
        return true;
    }

    bool agrees(std::size_t signal, const std::vector<double>& ends, double allowed) const {
        std::vector<Swing> swings;
        std::vector<double> widths;
        for (std::size_t k = 1; k < ends.size(); ++k) {
            swings.push_back(signals_[signal].swing(ends[k - 1], ends[k]));
            widths.push_back(width(swings.back()));
        }
        for (const auto part : {&Swing::mean, &Swing::least, &Swing::most}) {
            const auto [low, high] = std::ranges::minmax(swings, {}, part);
            if (!(high.*part - low.*part <= allowed)) return false;
        }
        return signal != lead_ || !search_.minds_creep || creep_to_come(widths) <= allowed;
    }

    std::vector<Series> signals_;
    CycleSearch search_;
    double now_;
    std::vector<Swing> ranges_;
    std::size_t lead_ = 0;
};

} // namespace

std::optional<Cycles> find_cycles(const History& history, const CycleSearch& search) {
    if (history.signals() == 0 || static_cast<double>(history.count()) <= search.from) return {};
    const auto finder_on = [&](Series (History::*view)(Index) const) {
        std::vector<Series> signals;
        signals.reserve(static_cast<std::size_t>(history.signals()));
        for (Index k = 0; k < history.signals(); ++k) signals.push_back((history.*view)(k));
        return CycleFinder(std::move(signals), search);
    };
    if (const auto cycles = finder_on(&History::recent).find()) return cycles;
    if (history.recent(0).count == history.count()) return {};
    // Cycles too long for the recent samples. Short ones must not pass for them by aliasing.
    const auto finder = finder_on(&History::coarse);
    const auto cycles = finder.find();
    if (cycles && history.blur(finder.lead(), cycles->from) < finder.swing() / 2) return cycles;
    return {};
}

std::optional<double> mean_period(const History& history, Index signal, double from, double to) {
    for (const auto& series : {history.recent(signal), history.coarse(signal)}) {
        const auto range = series.swing(from, to);
        if (series.spacing > 1 && history.blur(signal, from) >= width(range) / 2) break;
        const auto rises = series.rises(from, range);
        if (rises.size() > 3)
            return (rises.back() - rises.front()) / static_cast<double>(rises.size() - 1);
    }
    return {};
}

} // namespace quern::lbm::simulation
