#pragma once

#include "session.hpp"

namespace quern::command::flows {

Result run_lbm(Session& session);

} // namespace quern::command::flows
