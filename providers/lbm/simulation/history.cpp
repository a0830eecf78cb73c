#include "lbm/simulation/history.hpp"

namespace quern::lbm::simulation {
namespace {

/// The vertex of the parabola through three samples if the middle one is an extreme, else itself.
double crest(double before, double value, double after) {
    if ((value - before) * (value - after) < 0) return value;
    const double bend = before - 2 * value + after;
    return bend == 0 ? value : value - (after - before) * (after - before) / (8 * bend);
}

void widen(Swing& swing, double value) {
    swing.least = std::min(swing.least, value);
    swing.most = std::max(swing.most, value);
}

} // namespace

Swing Series::swing(double from, double to) const {
    if (count == 0) return {};
    const auto last = static_cast<double>(count - 1);
    const double low = std::clamp((from - start) / spacing, 0., last);
    const double high = std::clamp((to - start) / spacing, low, last);
    const auto& samples = *this;
    const auto at = [&](double place) {
        const auto k = static_cast<Index>(place);
        if (k + 1 == count) return samples[k];
        return samples[k] + (place - static_cast<double>(k)) * (samples[k + 1] - samples[k]);
    };
    double place = low;
    double value = at(low);
    Swing swing{value, value, value};
    double area = 0;
    for (auto k = static_cast<Index>(low) + 1; static_cast<double>(k) < high; ++k) {
        area += (value + samples[k]) / 2 * (static_cast<double>(k) - place);
        place = static_cast<double>(k);
        value = samples[k];
        widen(swing, crest(samples[k - 1], value, samples[k + 1]));
    }
    widen(swing, at(high));
    if (high > low) swing.mean = (area + (value + at(high)) / 2 * (high - place)) / (high - low);
    return swing;
}

std::vector<double> Series::rises(double from, const Swing& range) const {
    const double level = (range.least + range.most) / 2;
    const double margin = (range.most - range.least) / 8;
    const auto& samples = *this;
    std::vector<double> times;
    bool was_low = false;
    double crossing = 0;
    for (auto k = static_cast<Index>(std::max((from - start) / spacing, 0.)); k < count; ++k) {
        if (samples[k] < level - margin) was_low = true;
        if (!was_low || samples[k] < level) continue;
        if (samples[k - 1] < level)
            crossing = time(k) - spacing * (samples[k] - level) / (samples[k] - samples[k - 1]);
        if (samples[k] <= level + margin) continue;
        times.push_back(crossing);
        was_low = false;
    }
    return times;
}

void History::add(std::span<const double> sample) {
    if (recent_count_ == most_recent) {
        recent_.erase(recent_.begin(), recent_.begin() + most_recent / 8 * signals_);
        recent_count_ -= most_recent / 8;
    }
    recent_.insert(recent_.end(), sample.begin(), sample.end());
    ++recent_count_;

    if (count_ == most_spells * spell_length_) merge_spells();
    if (count_ % spell_length_ == 0) {
        means_.resize(means_.size() + sample.size());
        least_.insert(least_.end(), sample.begin(), sample.end());
        most_.insert(most_.end(), sample.begin(), sample.end());
    }
    for (Index signal = 0; signal < signals_; ++signal) {
        const auto samples = recent(signal);
        const auto include = [&](Index number, double value) {
            const auto at = place(number / spell_length_, signal);
            least_[at] = std::min(least_[at], value);
            most_[at] = std::max(most_[at], value);
        };
        const Index k = samples.count - 1;
        means_[place(count_ / spell_length_, signal)] +=
            samples[k] / static_cast<double>(spell_length_);
        include(count_, samples[k]);
        if (k >= 2) include(count_ - 1, crest(samples[k - 2], samples[k - 1], samples[k]));
    }
    ++count_;
}

void History::merge_spells() {
    for (Index spell = 0; spell < most_spells / 2; ++spell)
        for (Index signal = 0; signal < signals_; ++signal) {
            const auto to = place(spell, signal);
            const auto first = place(2 * spell, signal);
            const auto second = place(2 * spell + 1, signal);
            means_[to] = (means_[first] + means_[second]) / 2;
            least_[to] = std::min(least_[first], least_[second]);
            most_[to] = std::max(most_[first], most_[second]);
        }
    for (auto* values : {&means_, &least_, &most_}) values->resize(place(most_spells / 2, 0));
    spell_length_ *= 2;
}

Series History::recent(Index signal) const {
    if (recent_.empty()) return {};
    return {recent_.data() + signal, signals_, recent_count_,
            static_cast<double>(count_ - recent_count_ + 1), 1};
}

Series History::coarse(Index signal) const {
    if (count_ == 0) return {};
    const auto length = static_cast<double>(spell_length_);
    return {means_.data() + signal, signals_, count_ / spell_length_, (length + 1) / 2, length};
}

double History::blur(Index signal, double from) const {
    double widest = 0;
    for (Index spell = static_cast<Index>(from) / spell_length_; spell < count_ / spell_length_;
         ++spell)
        widest = std::max(widest, most_[place(spell, signal)] - least_[place(spell, signal)]);
    return widest;
}

Swing History::swing(Index signal, double from, double to) const {
    from = std::max(from, 1.);
    if (const auto samples = recent(signal); from >= samples.start) return samples.swing(from, to);
    auto swing = coarse(signal).swing(from, to);
    const Index last = (std::min(static_cast<Index>(to), count_) - 1) / spell_length_;
    for (Index spell = divide_up(static_cast<Index>(from) - 1, spell_length_); spell <= last;
         ++spell) {
        widen(swing, least_[place(spell, signal)]);
        widen(swing, most_[place(spell, signal)]);
    }
    return swing;
}

void History::keep(const Archive& archive) {
    archive.keep("count", count_);
    archive.keep("recent_count", recent_count_, std::min(count_, most_recent));
    archive.require(recent_count_ > 0 || count_ == 0, "recent_count");
    archive.keep("recent", recent_, recent_count_ * signals_);
    spell_length_ = 1;
    while (count_ > most_spells * spell_length_) spell_length_ *= 2;
    const Index length = divide_up(count_, spell_length_) * signals_;
    archive.keep("means", means_, length);
    archive.keep("least", least_, length);
    archive.keep("most", most_, length);
}

} // namespace quern::lbm::simulation
