// The flags by which a long run is saved and resumed.
#pragma once

#include "session.hpp"

#include <quern/saved_state.hpp>

namespace quern::command {

std::vector<Flag> checkpoint_flags();

class Checkpoints {
public:
    /// Refuses a file that cannot be written. `kind` is that of the run's states.
    Checkpoints(Session& session, std::string kind);

    /// The state to go on from, in host memory, if there is one.
    std::optional<SavedState> read() const;
    /// From `--checkpoint-every`.
    std::optional<Index> interval() const { return interval_; }
    /// The file that is written as the run goes, or empty.
    const std::string& path() const { return path_; }
    /// The file that is read, or empty.
    const std::string& source() const { return source_; }
    bool is_wanted_at_end() const { return is_wanted_at_end_; }

    /// A signal does not stop it.
    void write(const SavedState& state) const;
    /// Saves a run that a signal has stopped, and says where. With no file named, it saves one that
    /// has taken long enough to be missed.
    void write_on_interrupt(const std::function<SavedState()>& save);

private:
    Session& session_;
    std::string kind_;
    std::string source_;
    std::string path_;
    std::optional<Index> interval_;
    bool is_wanted_at_end_;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

} // namespace quern::command
