// Drift along conics, kick by all else: Wisdom and Holman (1991), Astronomical Journal 102, 1528,
// arranged as by Rein and Tamayo (2015), MNRAS 452, 376.
#include "nbody/integrators/wisdom_holman/corrector.hpp"
#include "nbody/integrators/wisdom_holman/jacobi.hpp"

namespace quern::nbody::integrators {
namespace {

template <class Space> class WisdomHolman final : public Stepper {
    using T = typename Space::Real;

    struct Phase {
        Array<T> x;
        Array<T> v;
        /// Until the first step, the arrays hold the bodies as they were given.
        bool is_jacobi = false;
        double time = 0;
        /// How far the drifts are ahead of that time.
        double lead = 0;
        /// The length of step for which the corrector has been applied, or 0.
        double corrected_for = 0;
    };

    /// One for a stepper and its clones. Its arrays hold nothing from one call to the next.
    struct Common {
        Jacobi<Space> jacobi;
        Advice advice;
        Array<T> positions{};
        Array<T> accelerations{};
        Array<T> displaced{};
    };

public:
    WisdomHolman(const Space& space, const Start& start)
        : space_(space), forces_(start.forces),
          modifies_kicks_(start.options.integrator == Integrator::wisdom_holman4) {
        auto found = hierarchy_of(start);
        frame_ = found.centre;
        now_ = {{start.bodies.positions, space.device()},
                {start.bodies.velocities, space.device()}};
        arrange(found.levels, found.pulls, std::move(found.advice), "the bodies");
    }
    WisdomHolman(const WisdomHolman& other)
        : space_(other.space_), forces_(other.forces_), modifies_kicks_(other.modifies_kicks_),
          common_(other.common_), has_kicks_(other.has_kicks_), frame_(other.frame_),
          epoch_(other.epoch_), now_(other.now_) {}

    std::unique_ptr<Stepper> clone() const override {
        return std::make_unique<WisdomHolman>(*this);
    }

    double step(double time, double dt, Watch* watch, const Control& control) override {
        is_aside_true_ = false;
        if (forces_->may_throw()) {
            aside_ = now_;
            take_step(aside_, time, dt, watch, control);
            std::swap(now_, aside_);
        } else {
            take_step(now_, time, dt, watch, control);
        }
        return dt;
    }

    Bodies bodies(const Control& control) const override {
        if (!now_.is_jacobi) return {forces_->masses(), now_.x.tensor(), now_.v.tensor()};
        if (!is_aside_true_) {
            aside_ = now_;
            correct_for(aside_, 0, control);
            drift_to(aside_, 0);
            leave_jacobi(aside_.x, origin_at(aside_.time));
            leave_jacobi(aside_.v, frame_.velocity);
            is_aside_true_ = true;
        }
        return {forces_->masses(), aside_.x.tensor(), aside_.v.tensor()};
    }

    /// Without the corrector.
    Bodies rough_bodies() const override {
        if (!now_.is_jacobi) return bodies({});
        is_aside_true_ = false;
        aside_ = now_;
        drift_to(aside_, 0);
        leave_jacobi(aside_.x, origin_at(aside_.time));
        leave_jacobi(aside_.v, frame_.velocity);
        return {forces_->masses(), aside_.x.tensor(), aside_.v.tensor()};
    }

    Advice advice() const override { return common_->advice; }

    void slim() override {
        aside_ = Phase{};
        is_aside_true_ = false;
    }

    void save(SavedState& state) const override {
        if (!now_.is_jacobi) return;
        const auto& [x, v] = std::tie(frame_.position, frame_.velocity);
        const std::vector<double> numbers{x[0], x[1],   x[2],      v[0],      v[1],
                                          v[2], epoch_, now_.time, now_.lead, now_.corrected_for};
        state.items["stepper.frame_and_times"] =
            Tensor::from(numbers, {10}, space_.device().runtime().host());
        state.items["stepper.jacobi_positions"] = now_.x.tensor();
        state.items["stepper.jacobi_velocities"] = now_.v.tensor();
        state.items["stepper.levels"] = common_->jacobi.levels();
        state.items["stepper.pulls"] = common_->jacobi.pulls();
    }

    void restore(const SavedState& state) override {
        if (!state.has("stepper.frame_and_times")) return;
        const Index n = forces_->count();
        const auto rows = [&](std::string_view name) {
            return Array<T>(state.tensor(name, dtype_of<T>, {n, 3}), space_.device());
        };
        const auto saved = state.tensor("stepper.frame_and_times", f64, {10}).to_vector<double>();
        std::copy_n(saved.data(), 3, frame_.position.begin());
        std::copy_n(saved.data() + 3, 3, frame_.velocity.begin());
        epoch_ = saved[6];
        now_ = {rows("stepper.jacobi_positions"),
                rows("stepper.jacobi_velocities"),
                true,
                saved[7],
                saved[8],
                saved[9]};
        is_aside_true_ = false;
        const Tensor& pulls = state.tensor("stepper.pulls", dtype_of<T>, {n});
        arrange(state.tensor("stepper.levels", i64, {n}).to_vector<Index>(),
                pulls.to_vector<double>(), advice(), state.source);
    }

private:
    void arrange(const std::vector<Index>& levels, const std::vector<double>& pulls, Advice advice,
                 std::string_view source) {
        const auto& masses = forces_->host_masses();
        const auto chain = chain_of(levels, masses);
        if (chain.empty())
            throw InvalidArgument("in {}, the order of the orbits does not suit the masses",
                                  source);
        const Shape shape{forces_->count(), 3};
        common_ = std::make_shared<Common>(Common{{space_, levels, chain, pulls, masses},
                                                  std::move(advice),
                                                  {shape, space_.device()},
                                                  {shape, space_.device()}});
        has_kicks_ = !is_keplerian(*forces_) || !common_->jacobi.is_all_curved();
    }

    /// The second half of the drift is left for the next step, which does both halves in one.
    void take_step(Phase& phase, double time, double dt, Watch* watch, const Control& control) {
        if (!phase.is_jacobi) {
            epoch_ = time;
            enter_jacobi(phase.x, frame_.position);
            enter_jacobi(phase.v, frame_.velocity);
            phase.is_jacobi = true;
        }
        phase.time = time;
        if (phase.corrected_for != std::abs(dt)) correct_for(phase, std::abs(dt), control);
        drift_to(phase, dt / 2);
        kick(phase, modifies_kicks_ && has_kicks_ ? displaced(phase, dt, control) : phase.x, dt,
             watch, control);
        phase.time = time + dt;
        phase.lead = -dt / 2;
    }

    void drift_to(Phase& phase, double lead) const {
        if (lead != phase.lead) common_->jacobi.drift(phase.x, phase.v, lead - phase.lead);
        phase.lead = lead;
    }

    /// From the map's variables to the true ones, and on to those of the map with another step.
    void correct_for(Phase& phase, double length, const Control& control) const {
        const auto apply = [&](const CorrectorKick& stage, double h, double share) {
            if (h == 0 || !has_kicks_) return;
            drift_to(phase, stage.moment * h);
            kick(phase, phase.x, share * stage.weight * h, nullptr, control);
        };
        const auto forwards = [&](double h, double share) {
            for (const auto& stage : corrector) apply(stage, h, share);
        };
        const auto backwards = [&](double h, double share) {
            for (auto k = corrector.size(); k-- > 0;) apply(corrector[k], h, share);
        };
        if (modifies_kicks_) {
            // The kicks do not commute. Taken one way only, they leave an error of third order.
            for (const auto& [h, share] : {std::pair(phase.corrected_for, 0.5), {length, -0.5}}) {
                forwards(h, share);
                backwards(h, share);
            }
        } else {
            forwards(phase.corrected_for, 1);
            backwards(length, -1);
        }
        phase.corrected_for = length;
    }

    /// A kick by the forces at x + h²/12 · (the perturbation at x) has no error in the square of
    /// the masses times h², which the corrector cannot remove: Wisdom, Holman and Touma's modified
    /// kick.
    const Array<T>& displaced(const Phase& phase, double h, const Control& control) const {
        auto& [jacobi, advice, x, a, moved] = *common_;
        jacobi.to_inertial(phase.x, x);
        forces_->gravitate(x, a, control);
        moved = phase.x;
        jacobi.kick(phase.x, moved, a, h * h / 12);
        return moved;
    }

    /// Gravity is summed about the centre of mass, so a frame that drifts far costs no digits.
    void kick(Phase& phase, const Array<T>& at, double h, Watch* watch,
              const Control& control) const {
        auto& [jacobi, advice, x, a, spare] = *common_;
        const double time = phase.time + phase.lead;
        if (has_kicks_ || watch) jacobi.to_inertial(at, x);
        if (has_kicks_) forces_->gravitate(x, a, control);
        if (watch || forces_->has_own()) shift(x, origin_at(time), 1);
        if (forces_->has_own()) add_own_forces(phase, at, time, h);
        if (has_kicks_) jacobi.kick(at, phase.v, a, h);
        if (watch) watch->sees({time, x});
    }

    /// A force that depends on the velocity takes that of the middle of the kick, which keeps the
    /// step symmetric. Each turn of the iteration for it gains one order.
    void add_own_forces(const Phase& phase, const Array<T>& at, double time, double h) const {
        auto& [jacobi, advice, x, a, spare] = *common_;
        Array<T> v(a.tensor().shape(), space_.device());
        const auto find_velocities = [&, &to = common_->jacobi](const Array<T>& from) {
            to.to_inertial(from, v);
            shift(v, frame_.velocity, 1);
        };
        find_velocities(phase.v);
        forces_->add_own(time, x, v, a, Forces::Which::without_velocity);
        if (!forces_->uses_velocity()) return;
        const auto without = a;
        Array<T> middle;
        for (int turn = 0; turn < 3; ++turn) {
            middle = phase.v;
            jacobi.kick(at, middle, a, h / 2);
            find_velocities(middle);
            a = without;
            forces_->add_own(time, x, v, a, Forces::Which::with_velocity);
        }
    }

    Vector origin_at(double time) const {
        auto origin = frame_.position;
        for (std::size_t k = 0; k < 3; ++k) origin[k] += (time - epoch_) * frame_.velocity[k];
        return origin;
    }

    void shift(Array<T>& rows, const Vector& by, double sign) const {
        space_.each(
            {"nbody.shift", forces_->count()},
            // NOLINTNEXTLINE(performance-unnecessary-value-param)
            [](auto i, auto y, auto dx, auto dy, auto dz) {
                set_row(y, i, row(y, i) + Triple{dx, dy, dz});
            },
            writes(rows), sign * by[0], sign * by[1], sign * by[2]);
    }

    void enter_jacobi(Array<T>& rows, const Vector& origin) const {
        shift(rows, origin, -1);
        common_->jacobi.from_inertial(rows, common_->positions);
        rows = common_->positions;
    }

    void leave_jacobi(Array<T>& rows, const Vector& origin) const {
        common_->jacobi.to_inertial(rows, common_->positions);
        rows = common_->positions;
        shift(rows, origin, 1);
    }

    Space space_;
    std::shared_ptr<Forces> forces_;
    bool modifies_kicks_;
    std::shared_ptr<Common> common_;
    bool has_kicks_ = true;
    /// The centre of mass at the epoch. The arrays are counted from its uniform motion.
    Body frame_;
    double epoch_ = 0;
    Phase now_;
    /// For a step that may fail, and for the true bodies.
    mutable Phase aside_;
    mutable bool is_aside_true_ = false;
};

} // namespace

std::unique_ptr<Stepper> make_wisdom_holman(const Start& start) {
    const auto& masses = start.forces->masses();
    return with_space(masses.dtype(), masses.device(),
                      [&]<class Space>(const Space& space) -> std::unique_ptr<Stepper> {
                          return std::make_unique<WisdomHolman<Space>>(space, start);
                      });
}

} // namespace quern::nbody::integrators
