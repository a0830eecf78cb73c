// Holds providers against the reference. Link quern::conformance.
#pragma once

#include <quern/control.hpp>
#include <quern/runtime.hpp>

namespace quern::conformance {

/// Each case runs as a call would. Which of a provider's variants run besides.
enum class Variants : std::uint8_t {
    none,
    /// One more on each case, in turns, and each at least once.
    in_turns,
    all,
};

/// What to check. An empty member means all.
struct Selection {
    std::vector<Device> devices;
    /// The start of the operations' names.
    std::string operation_prefix;
    std::string plugin;
    /// With "NAME:VARIANT", only that variant.
    std::string provider;
    std::vector<DType> dtypes;
    std::uint64_t seed = 1;
    Variants variants = Variants::none;
};

/// A case that failed or was skipped.
struct Outcome {
    std::string operation;
    std::string provider;
    std::string device;
    DType dtype;
    std::string name;
    std::string message;
    /// Empty for the one that a call would take.
    std::string variant;
};

struct Summary {
    std::size_t passed = 0;
    std::vector<Outcome> failures;
    /// Cases that a provider declined, with its reason.
    std::vector<Outcome> skipped;
};

/// Runs every case of the selected operations on each provider that offers them. A provider that
/// fails its self-test counts as one failure.
Summary check(const Runtime& runtime, const Selection& selection = {}, const Control& control = {});

} // namespace quern::conformance
