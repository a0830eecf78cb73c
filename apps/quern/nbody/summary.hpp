#pragma once

#include "nbody/journal.hpp"

namespace quern::command::gravity {

struct Timing {
    double seconds = std::numeric_limits<double>::infinity();
    double interactions = 0;
};

/// The figures of a finished run. It warns where the energy says that they are not to be trusted.
Result summary(Session& session, const Job& job, const nbody::Simulation& simulation,
               const Journal& journal, const nbody::Invariants& last, const Timing& timing);

} // namespace quern::command::gravity
