#pragma once

#include "lbm/job.hpp"

namespace quern::command::flows {

struct Timing {
    double starting = 0;
    double stepping = 0;
    Index steps = 0;

    double seconds() const { return starting + stepping; }
};

Result summary(Session& session, const Job& job, const lbm::Simulation& simulation,
               const Timing& timing);

} // namespace quern::command::flows
