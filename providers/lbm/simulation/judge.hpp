// Tells whether a flow is steady or periodic. Times are in beats.
#pragma once

#include "lbm/simulation/cycles.hpp"
#include "lbm/simulation/trend.hpp"

namespace quern::lbm::simulation {

inline constexpr Index beats_per_glance = 4;
inline constexpr Index beats_per_verdict = 20;

struct Criteria {
    double steady_tolerance = 1e-4;
    double periodic_tolerance = 2e-3;
    /// What rounding alone does to a velocity, as a share of the reference speed.
    double noise = 0;
    /// The end of the ramp.
    double start = 0;
    /// A flow that nothing feeds with energy cannot be periodic.
    bool is_driven = true;
    /// How long it takes to see whether a wake is unstable. 0 where none can be.
    double shedding_time = 0;
    /// The signals are each body's drag, lift and side force, as coefficients. With no body they
    /// are velocities over the reference speed.
    Index signals = 0;
    bool has_bodies = false;
    /// The size of a glance.
    std::size_t points = 0;
    std::size_t dimensions = 2;
    /// The factors on the drives that vary in time.
    std::vector<std::function<double(double)>> modulations{};
};

class Judge {
public:
    explicit Judge(Criteria criteria);

    /// Before the beat, at every `beats_per_glance`th: the velocities of a few cells, and their
    /// density times the speed of sound, both over the reference speed.
    void glance(std::span<const double> velocities, std::span<const double> densities);
    /// The regime changes only at every `beats_per_verdict`th.
    void beat(std::span<const double> signals);

    Regime regime() const { return regime_; }
    std::optional<double> residual() const;
    Index beats() const { return history_.count(); }
    /// `from` is where the stretch begins that describes a developing flow.
    Swing swing(Index signal, double from) const;
    /// If the signal swings by more than noise.
    std::optional<double> period(Index signal, double from) const;

    /// A verdict that was reached with other tolerances lapses.
    void keep(const Archive& archive);

private:
    double tolerance() const { return std::max(criteria_.steady_tolerance, criteria_.noise); }
    double weight(Index beat) const;
    double scale(Index signal) const;
    void close_window();
    bool is_growing(const Trend::Finding& velocities, const Trend::Finding& forces);
    bool lift_swells() const;
    void seek_cycles();

    Criteria criteria_;
    History history_;
    Trend velocities_;
    Trend densities_;
    Trend forces_;
    Index window_start_;
    Index window_end_;
    /// The flutter across the flow, and of the velocities, in the last two windows.
    std::vector<double> flutters_ = std::vector<double>(4);
    /// Windows whose means were within the tolerance, and windows since anything grew.
    Index arrived_ = 0;
    Index without_growth_ = 0;
    bool hears_sound_ = false;
    double residual_ = -1;
    Regime regime_ = Regime::developing;
    Cycles cycles_;
};

} // namespace quern::lbm::simulation
