// Signals that are sampled at every beat. Times are in beats: the first sample is at 1.
#pragma once

#include "lbm/simulation/archive.hpp"

#include <quern/lbm/simulation.hpp>

namespace quern::lbm::simulation {

/// A view of one signal's evenly spaced samples.
struct Series {
    const double* values = nullptr;
    Index stride = 1;
    Index count = 0;
    double start = 0;
    double spacing = 1;

    double operator[](Index k) const { return values[k * stride]; }
    double time(Index k) const { return start + static_cast<double>(k) * spacing; }
    double end() const { return time(count - 1); }

    /// The extremes and the ends are interpolated between samples.
    Swing swing(double from, double to) const;
    /// The times after `from` at which it rises through the middle of `range`, on its way from the
    /// lower part to the upper.
    std::vector<double> rises(double from, const Swing& range) const;
};

/// The latest samples one by one, and all of them in a bounded number of spells.
class History {
public:
    explicit History(Index signals) : signals_(signals) {}

    void add(std::span<const double> sample);

    Index signals() const { return signals_; }
    Index count() const { return count_; }
    Series recent(Index signal) const;
    /// The means of the whole spells.
    Series coarse(Index signal) const;
    /// The widest range within one spell, from a time on.
    double blur(Index signal, double from) const;
    /// To the nearest spell, if the recent samples do not reach back so far.
    Swing swing(Index signal, double from, double to) const;

    void keep(const Archive& archive);

private:
    static constexpr Index most_recent = 4096;
    static constexpr Index most_spells = 512;

    void merge_spells();
    std::size_t place(Index spell, Index signal) const {
        return static_cast<std::size_t>(spell * signals_ + signal);
    }

    Index signals_;
    Index count_ = 0;
    Index recent_count_ = 0;
    std::vector<double> recent_;
    Index spell_length_ = 1;
    /// The last spell may be unfinished: its mean is then the sum so far, over the whole length.
    std::vector<double> means_;
    std::vector<double> least_;
    std::vector<double> most_;
};

} // namespace quern::lbm::simulation
