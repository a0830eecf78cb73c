// What Runtime::tune takes and gives. See docs/tuning.md.
#pragma once

#include <quern/case.hpp>
#include <quern/device.hpp>

#include <iosfwd>
#include <optional>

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

/// How one variant fared.
struct Timing {
    enum class State : std::uint8_t {
        timed,
        /// It declined the job, or there was no memory for it.
        skipped,
        /// It gave a wrong result or an error.
        failed,
    };

    /// Empty for a user's own kernel.
    std::string provider;
    /// Empty for a provider's default.
    std::string variant;
    State state = State::timed;
    /// The least that one run took, until the device had finished.
    double seconds = 0;
    /// Why it was not timed.
    std::string message;

    /// As a pin names it: "portable:64x64".
    std::string name() const {
        return provider + (provider.empty() || variant.empty() ? "" : ":") + variant;
    }
};

std::string to_string(Timing::State state);

struct TuningReport {
    /// Each provider by its priority, with its default first.
    std::vector<Timing> timings;
    /// Empty if nothing was timed.
    std::optional<Timing> winner;
    /// False where the result could not be written to disk, and lasts only as long as the runtime.
    bool is_saved = false;
};

/// A line for each timing.
std::ostream& operator<<(std::ostream& stream, const TuningReport& report);

} // namespace quern
