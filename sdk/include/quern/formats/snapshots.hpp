// What an n-body run writes as it goes. The files are valid whenever the run is killed.
//
// A writer's `save` notes in a checkpoint how far it has got. Given that state as `resumed`, a new
// writer drops what was written later and goes on from there. Where the state knows of no file of
// that name, or the file is gone, it begins one.
#pragma once

#include <quern/formats/bodies.hpp>
#include <quern/nbody/simulation.hpp>

namespace quern::formats {

struct SnapshotOptions {
    /// One long table, or .npy file, with a row for each body at each time. It suits few bodies.
    bool in_one_file = false;
    /// Orbital elements, as `write_elements` gives them. Not for VTK.
    bool as_elements = false;
};

/// The bodies at a series of times. "out/snap.csv" stands for out/snap_000000.csv and so on, which
/// out/snap_index.csv lists with their times; .tsv, .txt, .dat and .npy are alike. With .vtp, .vtu
/// or .pvd the list is out/snap.pvd, and with .vtk it is out/snap.vtk.series: ParaView opens either
/// as a time series.
class SnapshotWriter {
public:
    /// Makes the folder and the list, so a bad name is refused before any work.
    explicit SnapshotWriter(const std::filesystem::path& path, const SnapshotOptions& options = {},
                            const SavedState* resumed = nullptr);
    SnapshotWriter(SnapshotWriter&&) noexcept;
    SnapshotWriter& operator=(SnapshotWriter&&) noexcept;
    ~SnapshotWriter();

    /// Writes `file.bodies`, on any device, with their ids and names, whole or not at all. A time
    /// equal to the last one is skipped, so a resumed run may offer its first state again.
    void write(double time, const BodiesFile& file, const Control& control = {});

    /// Of the whole series, with those before the checkpoint.
    Index count() const;
    /// The file to open: the list, or the one long table.
    const std::filesystem::path& index() const;
    /// The next numbered file, if an earlier run has left one. None is ever removed.
    std::optional<std::filesystem::path> leftover() const;
    /// Puts what was written on the disk, and adds items that begin with "snapshots.", or for one
    /// file "trajectory.".
    void save(SavedState& state) const;

private:
    struct Series;
    std::unique_ptr<Series> series_;
};

/// A table or a .npy file with the columns time, step, kinetic, potential, total, energy_error, px,
/// py, pz, lx, ly, lz and energy_removed.
class InvariantLog {
public:
    explicit InvariantLog(const std::filesystem::path& path, const SavedState* resumed = nullptr);
    InvariantLog(InvariantLog&&) noexcept;
    InvariantLog& operator=(InvariantLog&&) noexcept;
    ~InvariantLog();

    /// A time equal to the last one is skipped.
    void write(double time, Index step, const nbody::Invariants& invariants, double energy_error);
    /// Puts what was written on the disk, and adds items that begin with "log.".
    void save(SavedState& state) const;

private:
    struct Rows;
    std::unique_ptr<Rows> rows_;
};

} // namespace quern::formats
