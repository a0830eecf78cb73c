#include "signals.hpp"

#include <atomic>
#include <csignal>
#include <ctime>
#include <semaphore.h>
#include <thread>
#include <unistd.h>

namespace quern::command {
namespace {

std::atomic<int> first_signal{0};
std::atomic<long> first_signal_milliseconds{0};
sem_t signal_arrived;

void on_stop_signal(int number) {
    timespec now{};
    ::clock_gettime(CLOCK_MONOTONIC, &now);
    const long milliseconds = now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
    if (long first = 0; !first_signal_milliseconds.compare_exchange_strong(first, milliseconds)) {
        // `timeout` and job schedulers signal the process and then its group: that is one request.
        if (milliseconds - first > 100) ::_exit(128 + number);
        return;
    }
    first_signal = number;
    ::sem_post(&signal_arrived);
}

void handle_signal(int number, void (*handler)(int)) {
    struct sigaction action{};
    action.sa_handler = handler;
    action.sa_flags = SA_RESTART;
    ::sigaction(number, &action, nullptr);
}

} // namespace

std::stop_token watch_signals() {
    const std::stop_source source;
    ::sem_init(&signal_arrived, 0, 0);
    // A stop runs callbacks, which a signal handler must not.
    std::thread([source] {
        while (::sem_wait(&signal_arrived) != 0) {
        }
        source.request_stop();
    }).detach();
    handle_signal(SIGINT, on_stop_signal);
    handle_signal(SIGTERM, on_stop_signal);
    // Unlike SIG_IGN, a handler is not inherited by the programs that drivers start.
    handle_signal(SIGPIPE, [](int) {});
    handle_signal(SIGXFSZ, [](int) {});
    return source.get_token();
}

int received_signal() { return first_signal; }

} // namespace quern::command
