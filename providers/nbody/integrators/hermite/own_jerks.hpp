#pragma once

#include "nbody/integrators/hermite/jerk_sum.hpp"
#include "nbody/integrators/hermite/loops.hpp"

// NOLINTBEGIN(performance-unnecessary-value-param): on the host they are pointers and numbers
namespace quern::nbody::integrators {

/// Where each body ended its last Hermite step.
template <class T> struct HermiteState {
    Array<T> x;
    Array<T> v;
    Array<T> a;
    Array<T> j;
    /// The length of the next.
    Array<T> wanted;
};

/// A tick within the step from `start` by `dt`, and how many bodies end their own steps at it.
struct Block {
    double start;
    double dt;
    Index tick;
    Index count;

    template <class T> double time() const {
        return start + dt * (static_cast<double>(tick) / static_cast<double>(whole_step<T>));
    }
};

/// The user's forces for Hermite steps. Their jerks are central differences along the motion.
template <class Space> class OwnJerks {
    using T = typename Space::Real;

public:
    OwnJerks(const Space& space, std::shared_ptr<Forces> forces)
        : space_(space), forces_(std::move(forces)), gravity_(forces_->count(), space.device()),
          shifted_(forces_->count(), space.device()), a_(gravity_.value), behind_(a_), here_(a_),
          ahead_(a_) {}

    /// Adds them to the block's `field`. `motion` is that of all bodies, as predicted, and
    /// `shortest` is the shortest step of any.
    void add(const Block& block, double shortest, const HermiteState<T>& state,
             const BlockOrder<Space>& order, WithRate<T>& motion, WithRate<T>& field) {
        const double time = block.time<T>();
        // The clock must show this span exactly.
        const double span =
            (std::abs(time) + std::max(shortest / 16, 1e-15 * std::abs(time))) - std::abs(time);
        space_.each({"nbody.hermite.extend", forces_->count(), 3}, extend, writes(a_),
                    order.body_levels(), state.a, state.j, block.tick, block.dt);
        // A predicted velocity is one order short, so a force that uses it is found again with the
        // corrected one.
        for (Index turn = 0; turn < (forces_->uses_velocity() ? 2 : 1); ++turn) {
            evaluate(time, -span, motion, behind_);
            evaluate(time, 0, motion, here_);
            evaluate(time, span, motion, ahead_);
            space_.each({"nbody.hermite.join", block.count, 12}, join, writes(field.value),
                        writes(field.rate), writes(gravity_.value), writes(gravity_.rate),
                        writes(motion.rate), writes(a_), order.bodies(), order.body_levels(),
                        state.v, state.a, state.j, behind_, here_, ahead_, block.tick, block.dt,
                        span, turn);
        }
    }

private:
    void evaluate(double time, double shift, const WithRate<T>& motion, Array<T>& result) {
        space_.each(
            {"nbody.hermite.shift", result.size()},
            [](auto i, auto x_then, auto v_then, auto sum, auto x, auto v, auto a, auto h) {
                x_then[i] = x[i] + h * v[i];
                v_then[i] = v[i] + h * a[i];
                sum[i] = T(0);
            },
            writes(shifted_.value), writes(shifted_.rate), writes(result), motion.value,
            motion.rate, a_, shift);
        forces_->add_own(time + shift, shifted_.value, shifted_.rate, result);
    }

    static constexpr auto extend = [](auto i, auto a_now, auto levels, auto a, auto j, auto now,
                                      auto dt) {
        set_row(a_now, i, row(a, i) + hermite::elapsed<T>(value(levels[i]), now, dt) * row(j, i));
    };

    static constexpr auto join = [](auto p, auto field, auto field_rate, auto gravity,
                                    auto gravity_rate, auto v_now, auto a_now, auto bodies,
                                    auto levels, auto v, auto a, auto j, auto behind, auto here,
                                    auto ahead, auto now, auto dt, auto span, auto turn) {
        when(turn == 0, [&] {
            set_row(gravity, p, row(field, p));
            set_row(gravity_rate, p, row(field_rate, p));
        });
        const auto i = value(bodies[p]);
        const auto h = hermite::elapsed<T>(value(levels[i]), now, dt);
        const auto a1 = row(gravity, p) + row(here, i);
        const auto j1 = row(gravity_rate, p) + T(0.5) / span * (row(ahead, i) - row(behind, i));
        set_row(field, p, a1);
        set_row(field_rate, p, j1);
        set_row(v_now, i, row(v, i) + hermite::gain(h, row(a, i), a1, row(j, i), j1));
        set_row(a_now, i, a1);
    };

    Space space_;
    std::shared_ptr<Forces> forces_;
    WithRate<T> gravity_;
    WithRate<T> shifted_;
    /// Of all bodies, now.
    Array<T> a_;
    Array<T> behind_;
    Array<T> here_;
    Array<T> ahead_;
};

} // namespace quern::nbody::integrators
// NOLINTEND(performance-unnecessary-value-param)
