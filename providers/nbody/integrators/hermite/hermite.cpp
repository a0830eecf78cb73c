// The fourth-order Hermite scheme with block time steps: Makino and Aarseth (1992), PASJ 44, 141.
#include "nbody/integrators/breakdown.hpp"
#include "nbody/integrators/hermite/own_jerks.hpp"
#include "nbody/integrators/stepper.hpp"

namespace quern::nbody::integrators {
namespace {

/// A power of two near an eighth of the dynamical time at the median distance from the centre of
/// mass. Most bodies can take about that, and the others divide it. 0 where nothing pulls.
double longest_hermite_step(const Forces& forces, const std::vector<double>& x) {
    double mass = 0;
    Triple<double> moment{};
    for (Index i = 0; i < forces.count(); ++i) {
        mass += forces.host_masses()[i];
        moment = moment + forces.host_masses()[i] * row(x, i);
    }
    if (!(forces.gravity().G * mass > 0)) return 0;
    std::vector<double> distances;
    for (Index i = 0; i < forces.count(); ++i) {
        const auto d = row(x, i) - 1 / mass * moment;
        distances.push_back(std::isfinite(extent(d)) ? std::hypot(d.x, d.y, d.z) : 0);
    }
    const auto median = distances.begin() + forces.count() / 2;
    std::ranges::nth_element(distances, median);
    const double radius = std::hypot(*median, forces.gravity().softening);
    const double step = radius * std::sqrt(radius / (forces.gravity().G * mass)) / 8;
    return std::isnormal(step) ? std::exp2(std::round(std::log2(step))) : 0;
}

template <class Space> class Hermite final : public Stepper {
    using T = typename Space::Real;
    static constexpr Index whole = whole_step<T>;
    static constexpr Index deepest = deepest_level<T>;

public:
    Hermite(const Space& space, const Start& start)
        : space_(space), forces_(start.forces), count_(forces_->count()),
          eta_(start.options.accuracy.value_or(0.005)),
          state_{.x = {start.bodies.positions, space.device()},
                 .v = {start.bodies.velocities, space.device()},
                 .a = filled({count_, 3}, 0),
                 .j = filled({count_, 3}, 0),
                 .wanted = filled({count_}, HUGE_VAL)},
          work_(std::make_shared<Work>(space, forces_)) {}

    std::unique_ptr<Stepper> clone() const override { return std::make_unique<Hermite>(*this); }

    double step(double time, double dt, Watch* watch, const Control& control) override {
        work_->before = state_;
        try {
            if (!has_begun_) begin(time, dt, control);
            const double taken = take_blocks(time, dt, watch, control);
            has_begun_ = true;
            return taken;
        } catch (...) {
            std::swap(state_, work_->before);
            throw;
        }
    }

    Bodies bodies(const Control& /*control*/) const override {
        return {forces_->masses(), state_.x.tensor(), state_.v.tensor()};
    }

    Advice advice() const override {
        if (eta_ == 0) return {};
        return {longest_hermite_step(*forces_, state_.x.tensor().template to_vector<double>())};
    }

    void save(SavedState& saved) const override {
        saved.items["stepper.accelerations"] = state_.a.tensor();
        saved.items["stepper.jerks"] = state_.j.tensor();
        saved.items["stepper.wanted_steps"] = state_.wanted.tensor();
        saved.items["stepper.has_begun"] = Index{has_begun_};
    }

    void restore(const SavedState& saved) override {
        const auto load = [&](std::string_view name, Array<T>& array) {
            array.tensor().copy_from(saved.tensor(name, dtype_of<T>, array.tensor().shape()));
        };
        load("stepper.accelerations", state_.a);
        load("stepper.jerks", state_.j);
        load("stepper.wanted_steps", state_.wanted);
        has_begun_ = saved.get<Index>("stepper.has_begun") != 0;
    }

private:
    /// Nothing in it outlasts a step, so clones share it.
    struct Work {
        Work(const Space& space, const std::shared_ptr<Forces>& forces)
            : order(space, forces->count()), sum(forces),
              sources(forces->source_count(), space.device()),
              points(forces->count(), space.device()), field(forces->count(), space.device()) {
            if (forces->has_own()) own.emplace(space, forces);
        }

        BlockOrder<Space> order;
        JerkSum<T> sum;
        std::optional<OwnJerks<Space>> own;
        HermiteState<T> before;
        WithRate<T> sources;
        WithRate<T> points;
        WithRate<T> field;
        /// Only where the sources are not all bodies, and all are asked for.
        WithRate<T> all;
        /// The largest components of velocity, acceleration and position as the step began.
        Totals<3> scales{};
    };

    Array<T> filled(const Shape& shape, double number) const {
        return {full(shape, number, dtype_of<T>, space_.device()), space_.device()};
    }

    static double step_on(Index level, double dt) {
        return std::ldexp(dt, -static_cast<int>(level));
    }

    /// Jerks say nothing of bodies at rest. So all try one step together, from which the higher
    /// derivatives follow, and a shorter one until none objects.
    void begin(double time, double dt, const Control& control) {
        auto& order = work_->order;
        for (Index level = 0;;) {
            const double h = step_on(level, dt);
            order.start(state_.wanted, h);
            find_start(time, h, control);
            if (eta_ == 0) return;
            const Block trial{time, h, whole, count_};
            measure();
            predict_sources(trial, false);
            find_field(trial, std::abs(h), control);
            correct(trial, eta_);
            order.start(state_.wanted, h);
            const Index deeper = std::min<Index>(order.deepest(), 4);
            state_ = work_->before;
            if (deeper == 0 || level >= deepest - 10) {
                find_start(time, h, control);
                state_.wanted = filled({count_}, std::abs(h));
                return;
            }
            level += deeper;
        }
    }

    /// A step of length 0, which only sets the accelerations and jerks.
    void find_start(double time, double h, const Control& control) {
        const Block start{time, 0, whole, count_};
        predict_sources(start, false);
        find_field(start, std::abs(h), control);
        correct(start, 0);
    }

    double take_blocks(double time, double dt, Watch* watch, const Control& control) {
        auto& order = work_->order;
        order.start(state_.wanted, dt);
        if (eta_ > 0) measure();
        Descent descent;
        for (Block block{time, dt, 0, 0};;) {
            const Index level = order.deepest();
            if (level > 0) check(block, level, descent, control);
            block.tick += whole >> level;
            predict_sources(block, watch != nullptr);
            const bool is_last =
                block.tick == whole || (watch && watch->sees({block.time<T>(), everyone().value}));
            block.count = is_last ? count_ : order.due_at(block.tick);
            find_field(block, std::abs(step_on(level, dt)), control);
            correct(block, eta_);
            if (watch && block.tick == whole) watch->sees({time + dt, state_.x});
            if (is_last) return Block{0, dt, block.tick, 0}.time<T>();
            order.renew(block.tick, state_.wanted, dt);
        }
    }

    /// How deep this step has gone.
    struct Descent {
        Index record = 0;
        Index crawls = 0;
    };

    /// Ends a step that would go on for ever, or through a collision.
    void check(const Block& block, Index level, Descent& descent, const Control& control) const {
        if (control.stop.stop_requested()) throw Cancelled("stopped on request");
        const bool is_record = level > descent.record;
        descent.record = std::max(level, descent.record);
        const bool is_stalled = level >= deepest * 3 / 4 && ++descent.crawls > 100'000;
        if (!is_stalled && !is_record) return;
        const double h = std::abs(step_on(level, block.dt));
        const double resolution = 8 * std::numeric_limits<T>::epsilon() / std::sqrt(eta_);
        const auto [speed, pull, reach] = work_->scales;
        if (!is_stalled && level < deepest && h * speed > 16 * resolution * reach) return;

        // Bodies that are due together stand at one time, and a close pair is.
        const auto first = work_->order.bodies().tensor().slice(0, 0, 1).template item<Index>();
        const Suspect suspect{*forces_, "hermite",         block.time<T>(),
                              first,    state_.x.tensor(), state_.v.tensor()};
        suspect.require_apart(resolution, level == deepest ? h : 0);
        if (is_stalled) suspect.refuse_stall();
    }

    void measure() {
        work_->scales = space_.template reduce<3>({"nbody.hermite.scales", 3 * count_}, Largest{},
                                                  hermite::scales, state_.v, state_.a, state_.x);
    }

    bool do_all_pull() const { return forces_->source_count() == count_; }
    WithRate<T>& everyone() { return do_all_pull() ? work_->sources : work_->all; }

    void predict(const Block& block, const Array<Index>& bodies, Index count, WithRate<T>& motion) {
        space_.each({"nbody.hermite.predict", count, 4}, hermite::predict<T>, writes(motion.value),
                    writes(motion.rate), bodies, work_->order.body_levels(), state_.x, state_.v,
                    state_.a, state_.j, block.tick, block.dt);
    }

    /// And the test particles too, where a watch or the user's forces are to see them.
    void predict_sources(const Block& block, bool is_watched) {
        auto& work = *work_;
        predict(block, work.sum.sources(), forces_->source_count(), work.sources);
        if (do_all_pull() || !(is_watched || work.own)) return;
        if (!work.all.value.is_defined()) work.all = {count_, space_.device()};
        predict(block, work.order.everyone(), count_, work.all);
    }

    void find_field(const Block& block, double shortest, const Control& control) {
        auto& work = *work_;
        // The same loop puts a body exactly on its own image among the sources, which adds nothing.
        predict(block, work.order.bodies(), work.sum.padded(block.count), work.points);
        work.sum.find(block.count, work.points, work.sources, work.field, control);
        if (work.own) work.own->add(block, shortest, state_, work.order, everyone(), work.field);
    }

    void correct(const Block& block, double eta) {
        auto& work = *work_;
        space_.each({"nbody.hermite.correct", block.count, 40}, hermite::correct<T>,
                    writes(state_.x), writes(state_.v), writes(state_.a), writes(state_.j),
                    writes(state_.wanted), work.order.bodies(), work.order.body_levels(),
                    work.field.value, work.field.rate, block.tick, block.dt, eta, work.scales[0],
                    work.scales[1]);
    }

    Space space_;
    std::shared_ptr<Forces> forces_;
    Index count_;
    double eta_;
    HermiteState<T> state_;
    bool has_begun_ = false;
    std::shared_ptr<Work> work_;
};

} // namespace

std::unique_ptr<Stepper> make_hermite(const Start& start) {
    const auto& masses = start.forces->masses();
    return with_space(masses.dtype(), masses.device(),
                      [&]<class Space>(const Space& space) -> std::unique_ptr<Stepper> {
                          return std::make_unique<Hermite<Space>>(space, start);
                      });
}

} // namespace quern::nbody::integrators
