#include "console.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fcntl.h>
#include <poll.h>
#include <tuple>
#include <unistd.h>
#include <utility>

namespace quern::command {
namespace {

using namespace std::chrono_literals;

std::error_code write_all(int descriptor, std::string_view text) {
    while (!text.empty()) {
        const auto count = ::write(descriptor, text.data(), text.size());
        if (count >= 0) {
            text.remove_prefix(count);
        } else if (errno == EAGAIN) {
            pollfd waiting{descriptor, POLLOUT, 0};
            ::poll(&waiting, 1, -1);
        } else if (errno != EINTR) {
            return {errno, std::generic_category()};
        }
    }
    return {};
}

/// If this fails, there is nowhere left to say so.
void write_to_stderr(std::string_view text) { std::ignore = write_all(STDERR_FILENO, text); }

} // namespace

Console::Console() : next_drawing_(std::chrono::steady_clock::now() + 300ms) {
    // A closed standard stream would lend its number to the next file that is opened.
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
        if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDONLY);
    result_descriptor_ = ::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
    ::dup2(STDERR_FILENO, STDOUT_FILENO);
    is_terminal_ = ::isatty(STDERR_FILENO) != 0;
}

void Console::note(std::string_view text) {
    if (!is_quiet_) say("note", text);
}

void Console::warning(std::string_view text) {
    if (const std::scoped_lock lock(mutex_); std::exchange(last_warning_, text) == text) return;
    say("warning", text);
}

void Console::error(std::string_view text) { say("error", text); }

void Console::say(std::string_view kind, std::string_view text) {
    show(fmt::format("{}: {}\n", kind, text));
}

void Console::show(std::string_view lines) {
    const std::scoped_lock lock(mutex_);
    erase_bar();
    write_to_stderr(lines);
}

void Console::progress(std::string_view label, double fraction) {
    if (is_quiet_ || !is_terminal_) return;
    const std::scoped_lock lock(mutex_);
    const auto now = std::chrono::steady_clock::now();
    if (now < next_drawing_) return;
    next_drawing_ = now + 100ms;
    constexpr int width = 30;
    const double done = fraction > 0 ? std::min(fraction, 1.0) : 0;
    const std::string bar(static_cast<std::size_t>(done * width), '#');
    write_to_stderr(fmt::format("\r{:<12} [{:<{}}] {:3.0f}%", label, bar, width, 100 * done));
    has_bar_ = true;
}

void Console::erase_bar() {
    if (has_bar_) write_to_stderr(fmt::format("\r{:56}\r", ""));
    has_bar_ = false;
}

std::error_code Console::print_result(std::string_view text) {
    const std::scoped_lock lock(mutex_);
    erase_bar();
    return write_all(result_descriptor_, text);
}

} // namespace quern::command
