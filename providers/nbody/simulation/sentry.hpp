#pragma once

#include "nbody/simulation/ledger.hpp"
#include "nbody/simulation/roster.hpp"
#include "nbody/simulation/rows.hpp"

namespace quern::nbody::simulation {

/// Finds the passages that a fixed step does not resolve. It is on duty by default, and so must
/// cost little: it takes only the positions that a step has anyway, and leaves most pairs out.
/// Among few masses, it knows for how many steps each body cannot come near one. Among many, it
/// examines the bodies that a step has jolted.
class Sentry final : public integrators::Watch {
public:
    Sentry() = default;
    /// `centre` is the body whose orbits the integrator follows exactly, or -1.
    Sentry(std::shared_ptr<const Roster> roster, const SimulationOptions& options,
           const Tensor& positions, Index centre);

    /// Whether it must see the next step. If not, call `rest` after that.
    bool is_awake() const { return steps_ + 2 >= next_look_; }
    void rest() { ++steps_; }

    /// Keeps the positions for `examine`.
    bool sees(const integrators::Sighting& sighting) override;
    /// After a step that it has seen.
    void examine(std::vector<Finding>& findings);

    void save(SavedState& state, const Device& host) const;
    void restore(const SavedState& state);

private:
    struct Glimpse {
        double time = 0;
        std::vector<Vector> positions{};
    };

    void examine_due(std::vector<Finding>& findings);
    /// Returns for how many steps the body is clear of those with mass.
    Index examine_body(Index i, std::vector<Finding>& findings) const;
    void examine_jolted(std::vector<Finding>& findings) const;
    void judge(Index i, Index j, const Glimpse& from, const Glimpse& to,
               std::vector<Finding>& findings) const;
    double hill_radius_squared(Index i, Index j, const Glimpse& glimpse) const;

    static constexpr Index off_duty = std::numeric_limits<Index>::max();

    std::shared_ptr<const Roster> roster_;
    DType dtype_{};
    double dt_ = 0;
    double softening_ = 0;
    Index centre_ = -1;
    std::vector<Index> sources_;
    /// G times each mass, times dt².
    std::vector<double> strengths_;
    /// Each Hill radius over the distance from the centre, squared.
    std::vector<double> hill_factors_;

    Index steps_ = 0;
    Index next_look_ = off_duty;
    /// The step after which each body is to be examined. Empty where it goes by jolts.
    std::vector<Index> due_;
    /// The oldest first. The last is that of the step under way.
    std::array<Glimpse, 3> glimpses_;
};

} // namespace quern::nbody::simulation
