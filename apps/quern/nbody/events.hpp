// Encounters, collisions, mergers and escapes, as the command reports them.
#pragma once

#include "session.hpp"

#include <quern/formats/bodies.hpp>
#include <quern/nbody/simulation.hpp>

namespace quern::command::gravity {

/// Adds them to the result, warns of passages that the step could not follow, and writes
/// `--events`.
void report_events(Session& session, const nbody::Simulation& simulation,
                   const formats::BodiesFile& file, const std::optional<nbody::Event>& stop,
                   Result& result);

/// The event that ended a run, in its checkpoint.
void save_stop(const nbody::Event& stop, SavedState& state);
std::optional<nbody::Event> saved_stop(const SavedState& state);

} // namespace quern::command::gravity
