// The fields of a flow, in files. They pass through the host a few MiB at a time.
#pragma once

#include <quern/lbm/simulation.hpp>

#include <filesystem>

namespace quern::formats {

/// Cuts a region into runs of whole rows, in row-major order. A field of one takes a few MiB.
std::vector<lbm::Region> slabs_of(const lbm::Region& region);

/// VTK image data on the cells, in SI units, with the time. No fields means all but `density`.
/// Those that the simulation does not have yet are left out, and bodies always bring `solid`.
void write_vti(const std::filesystem::path& path, const lbm::Simulation& simulation,
               std::span<const lbm::Field> fields, const Control& control = {});

/// The field as `Simulation::field` gives it, over `unit`. `solid` has no unit.
void write_field_npy(const std::filesystem::path& path, const lbm::Simulation& simulation,
                     lbm::Field field, double unit = 1, const Control& control = {});

/// Frames NAME_STEP.vti beside NAME.pvd, which lists them and is whole at every moment.
class FlowSeries {
public:
    /// A run that resumes keeps the frames up to its step in the list.
    FlowSeries(std::filesystem::path pvd, const lbm::Simulation& simulation, bool is_resumed);
    ~FlowSeries();

    /// Does nothing if the list ends with this step.
    void add(const lbm::Simulation& simulation, std::span<const lbm::Field> fields,
             const Control& control = {});

private:
    struct State;
    std::unique_ptr<State> state_;
};

/// In a folder: forces_BODY.csv for each body, and probes.csv. A run that resumes keeps the rows up
/// to its step. Nothing is written for a flow with no body and no probe.
class FlowLog {
public:
    FlowLog(const std::filesystem::path& folder, const lbm::Simulation& simulation,
            bool is_resumed);
    ~FlowLog();

    void add(const lbm::Record& record);
    /// Puts what was added on the disk. Call it before a checkpoint is written, and at the end.
    void flush();
    /// The bodies' in their order, then that of the probes.
    std::vector<std::filesystem::path> paths() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace quern::formats
