#pragma once

#include <quern/nbody/gravity.hpp>

namespace quern::nbody {

enum class Integrator : std::uint8_t {
    leapfrog,
    yoshida4,
    hermite,
    radau15,
    wisdom_holman,
    wisdom_holman4
};
inline constexpr std::array<std::string_view, 6> integrator_names{
    "leapfrog", "yoshida4", "hermite", "radau15", "wisdom-holman", "wisdom-holman4"};

/// How gravity is summed.
enum class Summation : std::uint8_t { automatic, direct, tree };
inline constexpr std::array<std::string_view, 3> summation_names{"auto", "direct", "tree"};

/// The bodies as a force on the host sees them, in the order of `Simulation::bodies`.
struct HostBodies {
    std::span<const double> masses;
    std::span<const Vector> positions;
    std::span<const Vector> velocities;
};

/// A force of the user's own. Give one function or both: `on_host` suits few bodies, and
/// `on_tensors` keeps many on their device. Neither may keep or change what it is shown.
struct Force {
    /// For messages, and for a checkpoint to say what it needs.
    std::string name = "force";
    /// Adds to each body's acceleration.
    std::function<void(double time, const HostBodies&, std::span<Vector> accelerations)> on_host{};
    /// Returns the accelerations, n x 3.
    std::function<Tensor(double time, const Bodies&)> on_tensors{};
    /// If not, say so: the integrators then evaluate it less often.
    bool depends_on_velocity = true;
};

enum class OnEncounter : std::uint8_t { ignore, report, merge, stop };
inline constexpr std::array<std::string_view, 4> encounter_names{"ignore", "report", "merge",
                                                                 "stop"};

/// Two bodies have an encounter where they come within `distance`, and a collision where they
/// touch. The action is for both. The path between two steps counts too. Two test particles never
/// meet.
struct Encounters {
    double distance = 0;
    OnEncounter action = OnEncounter::report;
};

enum class OnEscape : std::uint8_t { report, remove, stop };
inline constexpr std::array<std::string_view, 3> escape_names{"report", "remove", "stop"};

/// A body escapes where it gets further than `distance` from the centre of mass. 0 is never.
struct Escapes {
    double distance = 0;
    OnEscape action = OnEscape::stop;
};

struct SimulationOptions {
    Integrator integrator = Integrator::leapfrog;
    Gravity gravity{};
    Summation summation = Summation::automatic;
    double opening_angle = default_opening_angle;
    /// The step; for `radau15` the first, and for `hermite` the longest. 0 chooses one. Its sign is
    /// the direction of `advance_steps`.
    double dt = 0;
    /// Of `radau15` and `hermite`: smaller takes shorter steps. Left out, it is the integrator's
    /// own; with 0 every step is `dt`.
    std::optional<double> accuracy{};
    /// The time at which the bodies are given.
    double time = 0;
    std::vector<Force> forces{};
    Encounters encounters{};
    Escapes escapes{};
};

} // namespace quern::nbody
