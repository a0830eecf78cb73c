#pragma once

#include <quern/nbody/simulation_options.hpp>
#include <quern/saved_state.hpp>

namespace quern::nbody {

struct Event {
    /// An `unresolved` passage is one too quick for a fixed step to follow, so that the two orbits
    /// are not to be trusted after it. It is only ever reported.
    enum class Kind : std::uint8_t { encounter, collision, merger, escape, unresolved };

    Kind kind = Kind::encounter;
    double time = 0;
    /// Ids. In a merger the first lives on. An escape has no second.
    Index first = 0;
    Index second = -1;
    /// Between the two at their closest, or from the centre of mass.
    double distance = 0;
};
inline constexpr std::array<std::string_view, 5> event_names{"encounter", "collision", "merger",
                                                             "escape", "unresolved"};

struct Invariants {
    Energy energy;
    /// What mergers, and bodies that were added or removed, have taken from the energy so far.
    double energy_removed = 0;
    Vector momentum{};
    /// About the origin.
    Vector angular_momentum{};
};

/// Bodies on their way through time, on the device and in the type in which they were given.
///
/// Looking does not disturb it: `advance_to` reaches a time between two steps on a copy, so the
/// orbits are the same, bit for bit, however often it is called on the way. One thread at a time.
class Simulation {
public:
    /// Copies the bodies, which get the ids 0, 1, 2 ...
    explicit Simulation(const Bodies& bodies, SimulationOptions options = {},
                        const Control& control = {});
    /// Goes on from `save`: bit for bit on the same device, and within rounding on another.
    /// Functions are not saved, so the same forces must be given again.
    Simulation(const SavedState& state, const Device& device, std::vector<Force> forces = {});
    Simulation(Simulation&&) noexcept;
    Simulation& operator=(Simulation&&) noexcept;
    ~Simulation();

    /// Ends exactly at that time, which may be earlier, unless it returns the event that stopped
    /// it. After Cancelled it stands at a whole step, and can be saved or advanced. Throws
    /// ComputationFailed, naming a body, where a coordinate is no longer finite.
    std::optional<Event> advance_to(double time, const Control& control = {});
    /// Takes whole steps, but none that would pass `until`.
    std::optional<Event> advance_steps(Index steps, std::optional<double> until = {},
                                       const Control& control = {});

    double time() const;
    /// So far. The part of a step by which `advance_to` ended counts as one, until it goes on.
    Index steps() const;
    /// The length of the next step.
    double dt() const;
    /// With `dt` and `summation` as they were chosen.
    const SimulationOptions& options() const;
    /// Pairs so far: n² for each sum over all bodies, also by the tree.
    double interactions() const;
    /// The operation that sums gravity, or empty where the bodies are so few that a plain loop
    /// does.
    std::string_view operation() const;

    Index count() const;
    /// A copy, in the order of `ids`, which ascend.
    Bodies bodies() const;
    const std::vector<Index>& ids() const;
    Invariants invariants(const Control& control = {}) const;
    /// The first 100,000, in order. `event_count` counts the rest too.
    std::span<const Event> events() const;
    Index event_count(Event::Kind kind) const;

    /// Returns the new id, or the first of the new ones.
    Index add(const Body& body);
    Index add(const Bodies& bodies);
    void remove(Index id);
    void remove(std::span<const Index> ids);

    /// Its tensors may be the simulation's own, and so are valid until it is next changed.
    SavedState save() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace quern::nbody
