// A run that is ready to go: a new one, or one from a checkpoint.
#pragma once

#include "nbody/span.hpp"
#include "session.hpp"

#include <quern/formats/bodies.hpp>

namespace quern::command::gravity {

class Job {
public:
    Job(Session& session, std::optional<SavedState> resumed);

    /// The simulation where this command takes it up. The last call frees what it started from.
    nbody::Simulation start(bool is_last);

    const Span& span() const { return span_; }
    const Device& device() const { return device_; }
    DType dtype() const { return dtype_; }
    const nbody::SimulationOptions& options() const { return options_; }
    /// The one that `--provider NAME` pins.
    const std::string& operation() const { return operation_; }
    /// The table's names, units and other columns, with no bodies after the last `start`.
    const formats::BodiesFile& file() const { return file_; }
    /// Null for a new run, and after the last `start`.
    const SavedState* resumed() const { return resumed_ ? &*resumed_ : nullptr; }

    /// Adds what a resumed job is told from another by.
    void save(SavedState& state) const;

private:
    void begin_anew();
    void take_up(const SavedState& state);
    void require_same_job(const SavedState& state);
    void choose_device(Index count, Index sources);
    void choose_integrator(Index count, Index sources);
    void choose_step(double suggested);
    /// Returns the step that the simulation has.
    double settle_on_operation();

    Session& session_;
    Span span_;
    std::optional<SavedState> resumed_;
    formats::BodiesFile file_;
    nbody::SimulationOptions options_;
    Device device_;
    DType dtype_ = f64;
    std::string operation_;
    std::string fingerprint_;
    double requested_dt_ = 0;
    std::vector<std::string> force_texts_;
};

} // namespace quern::command::gravity
