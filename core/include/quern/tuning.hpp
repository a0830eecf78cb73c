// What Runtime::tune takes and gives. See docs/tuning.md.
#pragma once

#include <quern/case.hpp>
#include <quern/device.hpp>

namespace quern {

/// A call of an operation, with recipes for its inputs:
/// `{"dense.matmul", device, {{f32, {512, 512}}, {f32, {512, 512}}}}`.
struct TuningJob {
    std::string operation;
    Device device;
    std::vector<Sample> inputs;
    Attributes attributes;
    /// For an operation that makes a state: the steps that are checked and timed with it.
    std::vector<Case> steps;
};

} // namespace quern
