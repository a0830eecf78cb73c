// Gauss-Radau collocation of order 15: Everhart (1985), IAU Colloquium 83, 185, with the
// compensated sums of Rein and Spiegel (2015), MNRAS 446, 1424.
#include "nbody/integrators/breakdown.hpp"
#include "nbody/integrators/radau/loops.hpp"
#include "nbody/integrators/space.hpp"
#include "nbody/integrators/stepper.hpp"

namespace quern::nbody::integrators {
namespace {

template <class Space> class Radau final : public Stepper {
    using T = typename Space::Real;
    using Weights = typename RadauRule<T>::Weights;
    static constexpr double epsilon = std::numeric_limits<T>::epsilon();
    static constexpr const auto& rule = radau_rule<T>;

public:
    Radau(const Space& space, const Start& start)
        : space_(space), forces_(start.forces), size_(3 * forces_->count()),
          pace_(std::pow(5040 * start.options.accuracy.value_or(1e-9), 1.0 / 7)),
          x_(start.bodies.positions, space.device()), v_(start.bodies.velocities, space.device()),
          x_low_(cleared(x_.tensor().shape())), v_low_(x_low_),
          last_terms_(cleared({radau_terms, forces_->count(), 3})),
          work_(std::make_shared<Work>(Work{.terms = last_terms_,
                                            .a = x_low_,
                                            .mean = x_low_,
                                            .offset = x_low_,
                                            .x = x_low_,
                                            .v = x_low_,
                                            .a_now = x_low_,
                                            .haste = cleared({forces_->count()})})) {}

    std::unique_ptr<Stepper> clone() const override { return std::make_unique<Radau>(*this); }

    double step(double time, double dt, Watch* watch, const Control& control) override {
        auto& work = *work_;
        find_forces(time, x_, x_low_, v_, work.a, control);
        const auto [h, wanted] =
            pace_ > 0 ? find_step(time, dt, control) : fixed_step(time, dt, control);
        const Index crawls = pace_ > 0 && wanted < 1024 * tick(time) ? crawls_ + 1 : 0;
        if (crawls > 10'000) suspect(time).refuse_stall();

        space_.each({"nbody.radau.finish", size_, 8}, radau::finish<T>, size_, writes(work.x),
                    writes(work.offset), writes(work.v), writes(work.a_now), x_, x_low_, v_, v_low_,
                    work.a, work.mean, work.terms, h);
        if (watch) watch->sees({time + h, work.x});
        std::swap(x_, work.x);
        std::swap(x_low_, work.offset);
        std::swap(v_, work.v);
        std::swap(v_low_, work.a_now);
        std::swap(last_terms_, work.terms);
        last_step_ = h;
        wanted_ = wanted;
        crawls_ = crawls;
        return h;
    }

    double wanted_step() const override { return wanted_; }

    Bodies bodies(const Control& /*control*/) const override {
        return {forces_->masses(), x_.tensor(), v_.tensor()};
    }

    void save(SavedState& state) const override {
        state.items["stepper.position_remainders"] = x_low_.tensor();
        state.items["stepper.velocity_remainders"] = v_low_.tensor();
        state.items["stepper.terms"] = last_terms_.tensor();
        state.items["stepper.last_step"] = last_step_;
        state.items["stepper.wanted_step"] = wanted_;
        state.items["stepper.crawls"] = crawls_;
    }

    void restore(const SavedState& state) override {
        const auto load = [&](std::string_view name, Array<T>& array) {
            array.tensor().copy_from(state.tensor(name, dtype_of<T>, array.tensor().shape()));
        };
        load("stepper.position_remainders", x_low_);
        load("stepper.velocity_remainders", v_low_);
        load("stepper.terms", last_terms_);
        last_step_ = state.get<double>("stepper.last_step");
        wanted_ = state.get<double>("stepper.wanted_step");
        crawls_ = std::clamp<Index>(state.get<Index>("stepper.crawls"), 0, 10'000);
    }

private:
    /// Nothing in it outlasts a step, so clones share it.
    struct Work {
        Array<T> terms;
        Array<T> a;
        Array<T> mean;
        /// At a node, and then the state at the end.
        Array<T> offset;
        Array<T> x;
        Array<T> v;
        Array<T> a_now;
        Array<T> haste;
    };
    struct Choice {
        double step;
        double wanted;
    };
    /// The largest components over all bodies.
    struct Scales {
        double acceleration;
        double velocity;
    };

    Array<T> cleared(const Shape& shape) const {
        return {zeros(shape, dtype_of<T>, space_.device()), space_.device()};
    }

    /// The shortest step that surely moves the clock.
    static double tick(double time) {
        return 4 * std::numeric_limits<double>::epsilon() * std::abs(time);
    }

    Choice fixed_step(double time, double h, const Control& control) {
        collocate(time, h, control);
        return {h, 0};
    }

    /// Tries steps until one is at most twice as long as it should be.
    Choice find_step(double time, double dt, const Control& control) {
        const double longest = std::sqrt(double{std::numeric_limits<T>::max()}) / 1024;
        double length = std::min(std::abs(dt), wanted_ > 0 ? wanted_ : longest);
        const double shortest = std::max(tick(time), 1e-30 * length);
        for (bool is_first = true;; is_first = false) {
            const double h = std::copysign(length, dt);
            const double growth = pace_ / haste(time, h, control);
            if (growth >= 0.5) {
                const double most = std::max(2 * length, is_first ? wanted_ : 0);
                const auto next = static_cast<T>(std::min({growth * length, most, longest}));
                return {h, std::max(double{next}, shortest)};
            }
            const auto culprit = suspect(time);
            const double rounding = forces_->is_plain() ? epsilon * epsilon : epsilon;
            const bool is_last = length <= 2 * shortest;
            culprit.require_apart(16 * rounding / (pace_ * pace_), is_last ? shortest : 0);
            if (is_last && std::isnan(growth)) culprit.refuse_overflow();
            // A force that jumps is stepped over.
            if (is_last) return {h, 2 * shortest};
            const auto shorter = static_cast<T>(length * (growth > 0.1 ? growth : 0.1));
            length = std::max(double{shorter}, shortest);
        }
    }

    /// Tries a step, and gives it over the shortest time scale.
    double haste(double time, double h, const Control& control) {
        auto& work = *work_;
        const auto scales = collocate(time, h, control);
        if (forces_->has_own()) find_forces_at(1, rule.position, rule.velocity, time, h, control);
        const double blur = 4 * epsilon * (pace_ / h) * (pace_ / h);
        const double slight = 16 * epsilon * (scales.velocity / std::abs(h) + scales.acceleration);
        const double most = std::numeric_limits<T>::max();
        return std::sqrt(space_.template reduce<1>(
            {"nbody.radau.judge", forces_->count(), 60}, Largest{}, radau::judge<T>, size_,
            writes(work.haste), x_, work.a, work.terms, work.a_now, forces_->has_own() ? 1.0 : 0.0,
            std::min(blur, most),
            std::isfinite(scales.acceleration) ? std::min(slight, most) : 0)[0]);
    }

    Suspect suspect(double time) const {
        const auto hastes = work_->haste.tensor().template to_vector<double>();
        const auto worst = std::ranges::max_element(
            hastes, {}, [](double haste) { return std::isnan(haste) ? HUGE_VAL : haste; });
        return {*forces_,    "radau15",       time, worst - hastes.begin(), x_.tensor(),
                v_.tensor(), &x_low_.tensor()};
    }

    /// Sweeps over the nodes until the polynomial agrees with the forces along its own path.
    Scales collocate(double time, double h, const Control& control) {
        auto& work = *work_;
        const bool is_near = last_step_ != 0 && std::abs(h) <= 4 * std::abs(last_step_);
        space_.each({"nbody.radau.predict", size_, 16}, radau::predict<T>, size_,
                    writes(work.terms), last_terms_, is_near ? h / last_step_ : 0.0);
        const auto settle = [&] {
            return space_.template reduce<3>({"nbody.radau.settle", size_, 4}, Largest{},
                                             radau::settle<T>, size_, writes(work.mean), work.terms,
                                             work.a, v_);
        };
        settle();
        double before = 0;
        for (int sweep = 1;; ++sweep) {
            for (int node = 0; node < radau_terms; ++node) visit(node, time, h, control);
            const auto [change, acceleration, velocity] = settle();
            const double rounding = epsilon * acceleration;
            // What is left errs the same way in each step, so it must be far below rounding.
            const bool is_done = change <= rounding || change / before * change <= rounding / 1024;
            const bool is_stuck = sweep > 2 && !(change < before);
            if (is_done || is_stuck || sweep == 16) return {acceleration, velocity};
            before = change;
        }
    }

    void visit(int node, double time, double h, const Control& control) {
        auto& work = *work_;
        const T c = rule.nodes[node];
        find_forces_at(c, rule.node_position[node], rule.node_velocity[node], time, h, control);
        auto weights = rule.differences[node];
        if (node == 0) weights[0] = 1;
        each_with(weights, "nbody.radau.absorb", radau::absorb, writes(work.terms), node * size_,
                  work.a_now, work.a, c, node == 0 ? 0.0 : 1.0);
    }

    void find_forces_at(T c, const Weights& position, const Weights& velocity, double time,
                        double h, const Control& control) {
        auto& work = *work_;
        each_with(position, "nbody.radau.move", radau::move, writes(work.offset), x_low_, v_,
                  work.a, work.terms, h, c);
        if (forces_->has_own() || !forces_->is_plain())
            each_with(velocity, "nbody.radau.place", radau::place, writes(work.x), writes(work.v),
                      x_, work.offset, v_, v_low_, work.a, work.terms, h, c);
        find_forces(time + c * h, work.x, work.offset, work.v, work.a_now, control);
    }

    template <class Body, class... Arguments>
    void each_with(const Weights& w, const char* name, const Body& body,
                   const Arguments&... arguments) const {
        space_.each({name, size_, 3}, body, size_, arguments..., w[0], w[1], w[2], w[3], w[4], w[5],
                    w[6]);
    }

    /// `x` is the rounded sum of `x_` and `offset`.
    void find_forces(double time, const Array<T>& x, const Array<T>& offset, const Array<T>& v,
                     Array<T>& a, const Control& control) {
        if (forces_->is_plain())
            forces_->gravitate_plainly(x_, offset, a);
        else
            forces_->gravitate(x, a, control);
        forces_->add_own(time, x, v, a);
    }

    Space space_;
    std::shared_ptr<Forces> forces_;
    Index size_;
    /// A step over the shortest time scale, or 0 for fixed steps.
    double pace_;
    Array<T> x_;
    Array<T> v_;
    /// What those two lack.
    Array<T> x_low_;
    Array<T> v_low_;
    Array<T> last_terms_;
    double last_step_ = 0;
    double wanted_ = 0;
    /// The steps in a row that hardly moved the clock.
    Index crawls_ = 0;
    std::shared_ptr<Work> work_;
};

} // namespace

std::unique_ptr<Stepper> make_radau15(const Start& start) {
    const auto& options = start.options;
    if (options.summation == Summation::tree && options.opening_angle > 0 &&
        options.accuracy != 0.0)
        throw InvalidArgument("radau15 would take the jumps in the tree's error for fast motion: "
                              "take direct summation, or fixed steps with an accuracy of 0");
    const auto& masses = start.forces->masses();
    return with_space(masses.dtype(), masses.device(),
                      [&]<class Space>(const Space& space) -> std::unique_ptr<Stepper> {
                          return std::make_unique<Radau<Space>>(space, start);
                      });
}

} // namespace quern::nbody::integrators
