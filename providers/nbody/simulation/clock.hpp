#pragma once

#include <quern/shape.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace quern::nbody::simulation {

/// Time without a drift from rounding. Steps of `tick` are counted, and others go into a
/// compensated sum.
struct Clock {
    /// Above 0.
    double tick = 0;
    double origin = 0;
    double carry = 0;
    Index ticks = 0;

    double time() const { return origin + (carry + counted()); }
    double time_until(double target) const { return ((target - origin) - carry) - counted(); }

    /// How far `target` may lie from the end of a step of this length, and still be that moment.
    double slack(double target, double step) const {
        const double largest = std::max(std::abs(origin), std::abs(target));
        return std::min(4 * std::numeric_limits<double>::epsilon() * largest, step / 4);
    }

    void advance(double step) {
        if (std::abs(step) == tick) {
            ticks += step > 0 ? 1 : -1;
            return;
        }
        add(counted());
        ticks = 0;
        add(step);
    }

private:
    double counted() const { return static_cast<double>(ticks) * tick; }

    /// Knuth's two-sum.
    void add(double term) {
        const double sum = origin + term;
        const double taken = sum - origin;
        carry += (origin - (sum - taken)) + (term - taken);
        origin = sum;
    }
};

} // namespace quern::nbody::simulation
