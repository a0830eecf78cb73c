#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <system_error>

namespace quern::command {

/// The standard streams. Thread-safe. It keeps standard output for the result, and sends whatever a
/// driver prints there to standard error.
class Console {
public:
    Console();

    /// Turns notes and the progress bar off.
    void be_quiet() { is_quiet_ = true; }

    void note(std::string_view text);
    /// Even when it is quiet.
    void show(std::string_view lines);
    /// One that repeats the last is left out.
    void warning(std::string_view text);
    void error(std::string_view text);
    /// Draws a bar, if standard error is a terminal and the work takes a while.
    void progress(std::string_view label, double fraction);
    [[nodiscard]] std::error_code print_result(std::string_view text);

private:
    void say(std::string_view kind, std::string_view text);
    void erase_bar();

    int result_descriptor_ = -1;
    bool is_terminal_ = false;
    bool is_quiet_ = false;
    bool has_bar_ = false;
    std::chrono::steady_clock::time_point next_drawing_;
    std::string last_warning_;
    std::mutex mutex_;
};

} // namespace quern::command
