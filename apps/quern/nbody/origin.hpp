// Where the bodies come from: a table or a generator.
#pragma once

#include "session.hpp"

#include <quern/formats/bodies.hpp>

namespace quern::command::gravity {

struct Origin {
    /// In host memory.
    formats::BodiesFile file;
    /// Tells these bodies from others, so that a checkpoint is not taken for another job's.
    std::string fingerprint;
    /// What a generator's velocities allow for.
    double softening = 0;
};

/// From `--units` or `--G`.
std::optional<nbody::Units> requested_units(const Arguments& arguments);

/// Nothing if the command names neither a file nor a generator.
std::optional<Origin> read_origin(Session& session);

} // namespace quern::command::gravity
