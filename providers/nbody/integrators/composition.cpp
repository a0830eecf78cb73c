// Kick-drift-kick leapfrog, and three of them in a row whose errors cancel to fourth order: Yoshida
// (1990), Physics Letters A 150, 262.
#include "nbody/integrators/space.hpp"
#include "nbody/integrators/stepper.hpp"

namespace quern::nbody::integrators {
namespace {

template <class Space> class Composition final : public Stepper {
    using T = typename Space::Real;

public:
    /// The stages are fractions of a step.
    Composition(const Space& space, const Start& start, std::vector<double> stages)
        : space_(space), forces_(start.forces), stages_(std::move(stages)),
          x_(start.bodies.positions, space.device()), v_(start.bodies.velocities, space.device()),
          a_(x_.tensor().shape(), space.device()), force_time_(start.options.time) {}

    std::unique_ptr<Stepper> clone() const override { return std::make_unique<Composition>(*this); }

    double step(double time, double dt, Watch* watch, const Control& control) override {
        if (!forces_->may_throw()) return take_step(time, dt, watch, control);
        before_.x = x_;
        before_.v = v_;
        const double force_time = force_time_;
        try {
            return take_step(time, dt, watch, control);
        } catch (...) {
            std::swap(x_, before_.x);
            std::swap(v_, before_.v);
            force_time_ = force_time;
            has_forces_ = false;
            throw;
        }
    }

    Bodies bodies(const Control& /*control*/) const override {
        return {forces_->masses(), x_.tensor(), v_.tensor()};
    }

    void slim() override { before_.x = before_.v = Array<T>(); }

    // The accelerations are found again, to the same bits.
    void save(SavedState& state) const override { state.items["stepper.force_time"] = force_time_; }
    void restore(const SavedState& state) override {
        force_time_ = state.get<double>("stepper.force_time");
    }

private:
    double take_step(double time, double dt, Watch* watch, const Control& control) {
        if (!has_forces_) find_forces(force_time_, control);
        double now = time;
        for (const double stage : stages_) {
            const double h = stage * dt;
            kick(now, h / 2);
            add("nbody.drift", x_, h, v_);
            now += h;
            find_forces(now, control);
            kick(now, h / 2);
        }
        if (watch) watch->sees({time + dt, x_});
        return dt;
    }

    void add(const char* name, Array<T>& to, double factor, const Array<T>& rate) const {
        // NOLINTBEGIN(performance-unnecessary-value-param): on the host they are pointers and
        // numbers
        space_.each(
            {name, to.size()}, [](auto i, auto y, auto x, auto h) { y[i] = y[i] + h * x[i]; },
            writes(to), rate, factor);
        // NOLINTEND(performance-unnecessary-value-param)
    }

    void find_forces(double time, const Control& control) {
        forces_->gravitate(x_, a_, control);
        forces_->add_own(time, x_, v_, a_, Forces::Which::without_velocity);
        force_time_ = time;
        has_forces_ = true;
    }

    /// A force that depends on the velocity takes the mean of those before and after, which keeps
    /// the step symmetric. Each turn of the iteration for it gains one order.
    void kick(double time, double h) {
        if (!forces_->uses_velocity()) return add("nbody.kick", v_, h, a_);
        auto mean = v_;
        auto whole = a_;
        const int turns = stages_.size() == 1 ? 3 : 5;
        for (int turn = 1;; ++turn) {
            forces_->add_own(time, x_, mean, whole, Forces::Which::with_velocity);
            if (turn == turns) break;
            mean = v_;
            add("nbody.kick", mean, h / 2, whole);
            whole = a_;
        }
        add("nbody.kick", v_, h, whole);
    }

    /// To go back to where a step fails. A clone needs none of it.
    struct Backup {
        Backup() = default;
        Backup(const Backup& /*other*/) {}
        Backup& operator=(const Backup&) = delete;
        ~Backup() = default;

        Array<T> x;
        Array<T> v;
    };

    Space space_;
    std::shared_ptr<Forces> forces_;
    std::vector<double> stages_;
    Array<T> x_;
    Array<T> v_;
    Array<T> a_;
    double force_time_;
    bool has_forces_ = false;
    Backup before_;
};

std::unique_ptr<Stepper> make_composition(const Start& start, const std::vector<double>& stages) {
    const auto& masses = start.forces->masses();
    return with_space(masses.dtype(), masses.device(),
                      [&]<class Space>(const Space& space) -> std::unique_ptr<Stepper> {
                          return std::make_unique<Composition<Space>>(space, start, stages);
                      });
}

} // namespace

std::unique_ptr<Stepper> make_leapfrog(const Start& start) { return make_composition(start, {1}); }

std::unique_ptr<Stepper> make_yoshida4(const Start& start) {
    const double outer = 1 / (2 - std::cbrt(2.0));
    return make_composition(start, {outer, 1 - 2 * outer, outer});
}

} // namespace quern::nbody::integrators
