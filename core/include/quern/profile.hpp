// What Runtime::profile gives. See docs/tuning.md.
#pragma once

#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <vector>

namespace quern {

/// An operation's time includes that of the others that it causes.
enum class Activity : std::uint8_t { operation, kernel, compilation, transfer, allocation };

std::string to_string(Activity activity);

struct Profile {
    /// All the work of one name on one device.
    struct Total {
        Activity activity = Activity::operation;
        std::string name;
        std::string device;
        /// An operation's provider, or what made a kernel ready.
        std::string by;
        std::uint64_t count = 0;
        double seconds = 0;
        double longest_seconds = 0;
        std::uint64_t bytes = 0;
    };
    struct Event {
        /// Its place among the totals.
        std::size_t total = 0;
        /// An operation's inputs, or a kernel's grid.
        std::string detail;
        /// As the system numbers it.
        int thread = 0;
        /// In seconds since the runtime was made.
        double start = 0;
        double seconds = 0;
        std::uint64_t bytes = 0;
    };
    static constexpr std::size_t most_events = 200'000;

    /// In the order in which they first ended.
    std::vector<Total> totals;
    /// In the order in which they ended.
    std::vector<Event> events;
    /// Those after the first `most_events`. They count in the totals all the same.
    std::uint64_t dropped_events = 0;

    /// JSON in Chrome's Trace Event Format, which Perfetto and chrome://tracing open.
    std::string trace() const;
    /// The file appears whole or not at all. Throws FileError.
    void write_trace(const std::filesystem::path& file) const;
};

/// A table of the totals, by activity and then longest first.
std::string to_string(const Profile& profile);
std::ostream& operator<<(std::ostream& stream, const Profile& profile);

} // namespace quern
