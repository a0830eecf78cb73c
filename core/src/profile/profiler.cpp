#include "profile/profiler.hpp"

#include <quern/bridge/status.hpp>

#include <unistd.h>

namespace quern::detail {

std::shared_ptr<Profiler> Profiler::make(const RuntimeOptions& options) {
    if (!options.profile) return nullptr;
    const auto& file = options.profile_file;
    auto profiler = std::make_shared<Profiler>(file);
    if (file.empty()) return profiler;

    // At exit there is nobody left to tell.
    std::error_code ignored;
    if (std::filesystem::is_directory(file, ignored))
        throw FileError("cannot write the trace {}: it is a folder", file);
    if (!std::filesystem::is_other(file, ignored) && access(file.parent_path().c_str(), W_OK) != 0)
        throw FileError("cannot write the trace {}: {}", file,
                        std::generic_category().message(errno));
    watch_exit([watched = std::weak_ptr(profiler)] {
        if (const auto alive = watched.lock()) bridge::guarded(nullptr, [&] { alive->save(); });
    });
    return profiler;
}

void Profiler::add(const Subject& subject, std::string detail, std::uint64_t bytes,
                   Clock::time_point start, Clock::time_point end) {
    using Seconds = std::chrono::duration<double>;
    const double seconds = Seconds(end - start).count();
    const int thread = gettid();
    const std::lock_guard lock(mutex_);
    auto& [totals, events, dropped_events] = profile_;
    auto place = places_.find(subject);
    if (place == places_.end()) {
        totals.push_back({subject.activity, subject.name, subject.device, subject.by});
        place = places_.emplace(subject, totals.size() - 1).first;
    }
    auto& total = totals[place->second];
    ++total.count;
    total.seconds += seconds;
    total.longest_seconds = std::max(total.longest_seconds, seconds);
    total.bytes += bytes;
    if (events.size() < Profile::most_events)
        events.push_back({place->second, std::move(detail), thread,
                          Seconds(start - origin_).count(), seconds, bytes});
    else
        ++dropped_events;
    has_news_ = true;
}

Profile Profiler::snapshot() {
    const std::lock_guard lock(mutex_);
    return profile_;
}

bool Profiler::save() {
    // A runtime that ran nothing leaves another's trace alone, and so does a forked child.
    static std::atomic<bool> has_any_saved{false};
    if (file_.empty() || generation_ != fork_generation()) return false;
    if (!has_news_.exchange(false) && has_any_saved) return false;
    has_any_saved = true;
    snapshot().write_trace(file_);
    return true;
}

} // namespace quern::detail
