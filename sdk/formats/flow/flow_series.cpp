#include "growing_file.hpp"
#include "vtk_xml.hpp"

#include <quern/formats/flow_fields.hpp>

namespace quern::formats {

struct FlowSeries::State {
    GrowingFile list;

    State(std::filesystem::path pvd, const GrowingFile::Resumption& resumption)
        : list(std::move(pvd), pvd_frame(), resumption) {}
};

FlowSeries::FlowSeries(std::filesystem::path pvd, const lbm::Simulation& simulation,
                       bool is_resumed) {
    make_folders_for(pvd);
    state_ = std::make_unique<State>(
        std::move(pvd),
        GrowingFile::Resumption{is_resumed ? time_of_pvd_entry : nullptr, simulation.time()});
}

FlowSeries::~FlowSeries() = default;

void FlowSeries::add(const lbm::Simulation& simulation, std::span<const lbm::Field> fields,
                     const Control& control) {
    auto& list = state_->list;
    const double time = simulation.time();
    if (list.ends_at(time)) return;
    const auto frame = numbered_path(list.path(), simulation.steps(), 8, ".vti");
    write_vti(frame, simulation, fields, control);
    list.append(time, 1,
                [&](const auto& sink) { sink(pvd_entry(time, frame.filename().string())); });
    list.sync();
}

} // namespace quern::formats
