// An integrator, as a Simulation drives it.
#pragma once

#include "nbody/integrators/forces.hpp"

#include <quern/saved_state.hpp>

namespace quern::nbody::integrators {

/// Where the bodies are at a moment, n x 3, in the order and frame in which they were given. It is
/// valid during the call that shows it.
struct Sighting {
    template <class T>
    Sighting(double when, const Array<T>& rows)
        : time(when), positions(rows.tensor()), on_host(rows.data()) {}

    double time;
    const Tensor& positions;
    /// The same numbers, on `cpu`. Else null.
    const void* on_host;
};

class Watch {
public:
    virtual ~Watch() = default;
    /// Returns whether the step should end as soon as it can. It may throw Cancelled only where
    /// `Forces::may_throw`.
    virtual bool sees(const Sighting& sighting) = 0;
};

/// What an integrator knows about the bodies that it started from.
struct Advice {
    /// A sound step, or 0 to leave that to the Simulation.
    double dt = 0;
    /// Why it may not suit them, or empty.
    std::string warning{};
    /// The body that it takes the others to orbit, if any.
    Index centre = -1;
};

class Stepper {
public:
    virtual ~Stepper() = default;
    virtual std::unique_ptr<Stepper> clone() const = 0;

    /// Advances from `time` by `dt`, of either sign, or by less of the same sign where accuracy or
    /// the watch demands it, and returns by how much. It shows the watch, which may be null, at
    /// least one moment of the step. If it throws, the next step gives the bits that this one would
    /// have.
    virtual double step(double time, double dt, Watch* watch, const Control& control) = 0;
    /// The length that an adaptive integrator wants for its next step, or 0 for the user's dt.
    virtual double wanted_step() const { return 0; }

    /// At the end of the last step, without radii. It changes no later step. The tensors may be the
    /// stepper's own.
    virtual Bodies bodies(const Control& control) const = 0;
    /// The same within the integrator's own error, where that is much quicker to have.
    virtual Bodies rough_bodies() const { return bodies({}); }
    virtual Advice advice() const { return {}; }
    /// Frees memory that it needs only during a step.
    virtual void slim() {}

    /// Adds items whose names begin with "stepper.", and which may be its own tensors. The
    /// Simulation saves `bodies` itself.
    virtual void save(SavedState& state) const = 0;
    /// Called on a new stepper that was made from the saved `bodies`, perhaps on another device.
    virtual void restore(const SavedState& state) = 0;
};

/// What a stepper starts from. It copies the positions and velocities, which may be on any device,
/// to the device and type of the forces' masses. There is at least one body. `options.dt` may be 0.
struct Start {
    const Bodies& bodies;
    std::shared_ptr<Forces> forces;
    const SimulationOptions& options;
};

/// It evaluates no force yet.
std::unique_ptr<Stepper> make_stepper(const Start& start);

std::unique_ptr<Stepper> make_leapfrog(const Start& start);
std::unique_ptr<Stepper> make_yoshida4(const Start& start);
std::unique_ptr<Stepper> make_wisdom_holman(const Start& start);
std::unique_ptr<Stepper> make_hermite(const Start& start);
std::unique_ptr<Stepper> make_radau15(const Start& start);

} // namespace quern::nbody::integrators
