#pragma once

#include "bench/measurement.hpp"

namespace quern::command {

/// An HTML page that needs no other file, with a chart of bars for each subject.
std::string bar_report(const std::vector<Measurement>& measurements,
                       const std::vector<Device>& devices);

} // namespace quern::command
