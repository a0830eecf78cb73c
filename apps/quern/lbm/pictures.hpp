// The PNG pictures of a flow.
#pragma once

#include <quern/formats/flow_case.hpp>

namespace quern::command {

/// A slice of the field, or of a vector's length, with axes in metres, a title and a colour bar.
/// Vorticity shows its component across the slice.
void draw_field(const std::filesystem::path& path, const lbm::Simulation& simulation,
                lbm::Field field, const formats::FlowSlice& slice);

/// The cells as the bodies fill them, with the sides' kinds, the probes and the flaws marked.
/// `reports` has one for each body.
void draw_voxels(const std::filesystem::path& path, const lbm::Flow& flow,
                 const lbm::Voxels& voxels, std::span<const lbm::BodyReport> reports);

} // namespace quern::command
