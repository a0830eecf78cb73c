// What is written about a run as it goes: snapshots, the log of invariants, and the plot.
#pragma once

#include "nbody/driver.hpp"
#include "nbody/job.hpp"
#include "nbody/plot.hpp"

#include <quern/formats/snapshots.hpp>

namespace quern::command::gravity {

/// Throws unless each file that the flags name can be written, and is named once.
void require_journal_outputs(const Arguments& arguments);

/// Relative to the initial energy or, where that is lost in rounding, to the size of its parts.
double energy_error(const nbody::Invariants& before, const nbody::Invariants& after, DType dtype);

class Journal {
public:
    /// Before the job's last `start`.
    Journal(Session& session, const Job& job);

    /// Takes the first look. The simulation must outlive the journal's use.
    void begin(const nbody::Simulation& simulation);
    std::vector<Visit> visits();
    /// Takes the last look, and returns the invariants there.
    nbody::Invariants finish();
    /// Writes the plot, and returns a line for each thing written.
    std::string close();

    /// At the start of the first run.
    const nbody::Invariants& initial() const { return initial_; }
    bool has_begun() const { return has_begun_; }
    Index initial_count() const { return initial_count_; }
    void save(SavedState& state) const;

private:
    const nbody::Invariants& invariants();
    void write_records();
    void plot_bodies();
    void plot_energy();

    Session& session_;
    const Job& job_;
    const nbody::Simulation* simulation_ = nullptr;
    std::vector<formats::SnapshotWriter> series_;
    std::optional<formats::InvariantLog> log_;
    std::optional<NbodyPlot> plot_;
    bool has_begun_ = false;
    nbody::Invariants initial_;
    Index initial_count_ = 0;
    /// The latest, with their time.
    std::optional<std::pair<double, nbody::Invariants>> latest_;
};

} // namespace quern::command::gravity
