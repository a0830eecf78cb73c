#pragma once

#include "subcommand.hpp"

namespace quern::command::gravity {

Result run_nbody(Session& session);

} // namespace quern::command::gravity
