// How well the cells show the bodies.
#pragma once

#include "lbm/job.hpp"

namespace quern::command::flows {

/// Passes their warnings on, and adds them to `warnings`.
std::vector<lbm::BodyReport> inspect_bodies(Session& session, const lbm::Flow& flow,
                                            const lbm::Voxels& voxels,
                                            std::vector<std::string>& warnings);

Result dry_run(Session& session, const Job& job);

} // namespace quern::command::flows
