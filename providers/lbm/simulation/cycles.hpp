// Whether signals repeat.
#pragma once

#include "lbm/simulation/history.hpp"

namespace quern::lbm::simulation {

struct CycleSearch {
    /// Nothing before this time counts.
    double from = 0;
    /// Cycles agree within this share of the swing, plus `noise`.
    double tolerance = 0;
    double noise = 0;
    double least_swing = 0;
    /// Whether the signals come in threes, of which the second is a lift.
    bool has_lifts = false;
    /// Whether a swing that creeps up or down is held to where it is heading.
    bool minds_creep = true;
};

/// The last whole cycles.
struct Cycles {
    double from = 0;
    double to = 0;
    double period = 0;
};

/// At least four cycles must agree in every signal, and all those of the last fifth of the time.
std::optional<Cycles> find_cycles(const History& history, const CycleSearch& search);

/// The mean time between a signal's rises, if it has three cycles.
std::optional<double> mean_period(const History& history, Index signal, double from, double to);

} // namespace quern::lbm::simulation
