#pragma once

#include <quern/lbm/setup.hpp>
#include <quern/saved_state.hpp>

namespace quern::lbm {

struct SimulationOptions {
    /// Left out, the default device.
    std::optional<Device> device{};
    /// Of the arithmetic: f32 or f64.
    DType dtype = f32;
};

enum class Regime : std::uint8_t { developing, steady, periodic };
inline constexpr std::array<std::string_view, 3> regime_names{"developing", "steady", "periodic"};

/// `density` is over the fluid's own, and `solid` is u8: 0 for fluid, else 1 + the body's index.
/// The others are in m/s, Pa and 1/s. Those after `solid` need `Watch::average_from`.
enum class Field : std::uint8_t {
    velocity,
    pressure,
    density,
    vorticity,
    solid,
    mean_velocity,
    mean_pressure,
    rms_velocity
};
inline constexpr std::array<std::string_view, 8> field_names{
    "velocity", "pressure",      "density",       "vorticity",
    "solid",    "mean_velocity", "mean_pressure", "rms_velocity"};

/// What the fluid does to a body, in N and N m; in two dimensions, per metre of depth.
struct Load {
    Vector force{};
    Vector torque{};
    double drag_coefficient = 0;
    double lift_coefficient = 0;
};

struct Reading {
    Vector velocity{};
    double pressure = 0;
};

struct Record {
    Index step = 0;
    double time = 0;
    /// One for each body, and one for each probe.
    std::vector<Load> loads{};
    std::vector<Reading> readings{};
};

struct Swing {
    double mean = 0;
    double least = 0;
    double most = 0;
};

/// Over the last whole cycles of a periodic flow. Of a steady one it is the last record, and of any
/// other the later half of the run, or the time that is averaged.
struct Coefficients {
    Swing drag{};
    Swing lift{};
    /// Where the lift swings.
    std::optional<double> strouhal{};
    double reference_area = 0;
};

/// A flow on its way through time. Looking does not disturb it: the fields, the records and the
/// step at which it settles are the same, bit for bit, however the steps are divided among calls.
/// One thread at a time.
class Simulation {
public:
    /// Refuses a flow that the device's memory cannot hold before it takes any.
    explicit Simulation(Flow flow, const SimulationOptions& options = {},
                        const Control& control = {});
    /// Goes on from `save`: bit for bit on the same device, and within rounding on another. Throws
    /// InvalidArgument, naming the difference, if the state is of another flow.
    Simulation(Flow flow, const SavedState& state, const SimulationOptions& options = {},
               const Control& control = {});
    Simulation(Simulation&&) noexcept;
    Simulation& operator=(Simulation&&) noexcept;
    ~Simulation();

    /// Returns once the device has finished. After Cancelled it stands at a whole step, and can be
    /// saved or advanced. Throws ComputationFailed, with the step, the place and advice, where the
    /// flow goes unstable.
    void advance(Index steps, const Control& control = {});
    /// The same, but it ends as soon as the flow is steady or periodic.
    Regime settle(Index most_steps, const Control& control = {});

    const Flow& flow() const;
    const Setup& setup() const;
    const Voxels& voxels() const;
    const Device& device() const;
    DType dtype() const;
    Index steps() const;
    double time() const;
    Regime regime() const;
    /// How far from steady it was last found to be, to be held against `steady_tolerance`.
    std::optional<double> residual() const;

    /// [z x] y x x [x component], on the simulation's device, at the cells' centres, and 0 in
    /// solids
    /// (`density` is 1, and a pressure is its base). Vectors have a component for each dimension,
    /// but vorticity in two has none. Memory is taken only for the region.
    Tensor field(Field field, const std::optional<Region>& region = {}) const;
    /// Whether `field` can give it yet.
    bool has(Field field) const;
    /// Interpolated between the fluid cells around it, and extrapolated on a wall.
    Reading probe(const Vector& position) const;
    /// Of the last step.
    std::vector<Load> loads() const;
    Coefficients coefficients(std::size_t body) const;
    /// Called with each record, in order, before `advance` or `settle` returns.
    void on_record(std::function<void(const Record&)> listener);

    /// It reads the simulation's populations as it is written, so is valid until the next step.
    SavedState save() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace quern::lbm
