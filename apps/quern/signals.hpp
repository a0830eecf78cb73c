#pragma once

#include <stop_token>

namespace quern::command {

/// Makes SIGINT and SIGTERM request a stop, and a second one end the process at once. A closed pipe
/// or a file size limit then fails the write instead of killing the process. Call it once.
std::stop_token watch_signals();

/// The signal that requested the stop, or 0.
int received_signal();

} // namespace quern::command
