// The case that the command line names, with what its flags change.
#pragma once

#include "session.hpp"

#include <quern/formats/flow_case.hpp>

namespace quern::command::flows {

formats::FlowCase read_case(Session& session);

Result print_case(const Arguments& arguments);

} // namespace quern::command::flows
