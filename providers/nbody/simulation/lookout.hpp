#pragma once

#include "nbody/simulation/ledger.hpp"
#include "nbody/simulation/paths.hpp"
#include "nbody/simulation/roster.hpp"

namespace quern::nbody::simulation {

/// Finds the encounters, collisions and escapes of each step, from the bodies at its two ends.
class Lookout {
public:
    Lookout() = default;
    Lookout(std::shared_ptr<const Roster> roster, const SimulationOptions& options);

    bool is_on() const { return watches_pairs_ || escape_distance_ > 0; }
    bool watches_pairs() const { return watches_pairs_; }

    /// False where it is known already that nothing can happen in a step. Then `forget`.
    bool is_needed(double time, double dt) const {
        return is_on() && !(std::abs(time - calm_about_) + std::abs(dt) < calm_for_);
    }
    /// Before a step. Returns whether it is still needed, now that it has seen the bodies.
    bool begin(const integrators::Stepper& stepper, double time, double dt);
    /// Adds what happened up to a moment within the step, on straight paths.
    void pass(const integrators::Sighting& sighting, std::vector<Finding>& findings);
    /// Adds the rest, after the step.
    void end(const integrators::Stepper& stepper, double time, std::vector<Finding>& findings);
    /// The stepper no longer stands where the last step ended.
    void forget() { knows_end_ = false; }

private:
    struct Moment {
        double time = 0;
        std::vector<Vector> positions{};
        /// Empty within a step.
        std::vector<Vector> velocities{};
    };

    static void look(const integrators::Stepper& stepper, double time, Moment& moment);
    static Path path_of(Index row, const Moment& from, const Moment& to);
    void find_pairs(const Moment& from, const Moment& to, std::vector<Finding>& findings);
    std::vector<Index> candidates(const Moment& from, const Moment& to) const;
    void examine(Index i, Index j, const Moment& from, const Moment& to,
                 std::vector<Finding>& findings) const;
    double calm_time() const;
    void find_escapes(std::vector<Finding>& findings) const;

    std::shared_ptr<const Roster> roster_;
    Gravity gravity_;
    double distance_ = 0;
    double escape_distance_ = 0;
    bool watches_pairs_ = false;
    std::vector<Index> sources_;
    std::vector<double> radii_;
    double total_mass_ = 0;
    bool is_looped_ = false;

    /// Within so long of that time, nothing can happen.
    double calm_about_ = 0;
    double calm_for_ = 0;
    /// Until it is worth asking again.
    Index restless_steps_ = 0;

    Moment start_;
    Moment end_;
    bool knows_end_ = false;
    /// The last two within the step.
    std::array<Moment, 2> passed_;
    bool has_passed_ = false;
    /// How far from its chord each body can meet another.
    std::vector<double> reaches_;
};

} // namespace quern::nbody::simulation
