#pragma once

#include "system/process_life.hpp"

#include <quern/profile.hpp>
#include <quern/runtime_options.hpp>

#include <map>

namespace quern::detail {

/// Gathers one runtime's profile, from all threads.
class Profiler {
public:
    using Clock = std::chrono::steady_clock;

    /// As in Profile::Total.
    struct Subject {
        Activity activity;
        std::string name;
        std::string device;
        std::string by;
        auto operator<=>(const Subject&) const = default;
    };

    /// Null unless the options ask for a profile. Throws FileError if its file cannot be written.
    static std::shared_ptr<Profiler> make(const RuntimeOptions& options);
    explicit Profiler(std::filesystem::path file) : file_(std::move(file)) {}

    /// Records `work`, unless it throws.
    template <class Work>
    void time(const Subject& subject, std::string detail, std::uint64_t bytes, const Work& work) {
        const auto start = Clock::now();
        work();
        add(subject, std::move(detail), bytes, start, Clock::now());
    }
    Profile snapshot();
    /// Writes the options' file, if there is one and there is news. Returns whether it did.
    bool save();

private:
    void add(const Subject& subject, std::string detail, std::uint64_t bytes,
             Clock::time_point start, Clock::time_point end);

    std::filesystem::path file_;
    Clock::time_point origin_ = Clock::now();
    unsigned generation_ = fork_generation();
    std::atomic<bool> has_news_{false};
    DataMutex mutex_;
    std::map<Subject, std::size_t> places_;
    Profile profile_;
};

} // namespace quern::detail
