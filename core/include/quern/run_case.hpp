#pragma once

#include <quern/case.hpp>
#include <quern/control.hpp>
#include <quern/value.hpp>

namespace quern {

/// Builds a sample's data. The same seed gives the same values on every device.
Value make_sample(const Sample& sample, const Device& device, std::uint64_t seed);

/// Runs a conformance case on one provider and holds the results against the reference. Throws
/// CheckFailed if they differ or memory beside an output changed, and Unavailable if the provider
/// declines the case.
void run_case(const Device& device, std::string_view operation, const std::string& provider,
              const Case& conformance_case, std::uint64_t seed, const Control& control = {});

} // namespace quern
