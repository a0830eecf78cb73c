#include "system/process_life.hpp"

#include <array>
#include <cstdlib>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <system_error>
#include <thread>
#include <unistd.h>
#include <vector>

namespace quern::detail {
namespace {

struct alignas(64) Stripe {
    LightMutex mutex;
};

constinit std::array<Stripe, 16> stripes;
constinit std::atomic<unsigned> next_stripe{0};
constinit std::atomic<unsigned> forks{0};
constinit std::atomic<bool> exit_has_begun{false};

void lock_stripes() {
    for (auto& stripe : stripes) stripe.mutex.lock();
}

void unlock_stripes() {
    for (auto& stripe : stripes) stripe.mutex.unlock();
}

std::vector<std::function<void()>>& drains() {
    static auto& all = *new std::vector<std::function<void()>>;
    return all;
}

void run_drains() {
    std::unique_lock lock(stripes[0].mutex);
    const auto pending = drains();
    lock.unlock();
    if (pending.empty()) return;
    const auto run = [&] {
        for (const auto& each : pending) each();
    };
    // What a driver keeps for the exiting thread may be destroyed by now, so a new thread calls it.
    try {
        std::thread(run).join();
    } catch (const std::system_error&) {
        run();
    }
}

/// A driver that compiles on its own threads makes statics that are newer than any exit handler of
/// ours. Only the destructors of the exiting thread's own variables run before theirs.
[[gnu::constructor]] void drain_when_main_ends() {
    struct Guard {
        ~Guard() { run_drains(); }
    };
    if (gettid() != getpid()) return;
    [[maybe_unused]] thread_local const Guard guard;
}

[[gnu::constructor]] void watch_forks() {
    pthread_atfork(lock_stripes, unlock_stripes, [] {
        ++forks;
        unlock_stripes();
    });
}

} // namespace

unsigned fork_generation() { return forks.load(std::memory_order_relaxed); }

bool is_exiting() { return exit_has_begun.load(std::memory_order_relaxed); }

void watch_exit(std::function<void()> drain) {
    drain_when_main_ends();
    if (drain) {
        const std::lock_guard lock(stripes[0].mutex);
        drains().push_back(std::move(drain));
    }
    // Exit handlers run newest first, so each newly loaded library needs a newer one.
    std::atexit([] {
        if (!exit_has_begun.exchange(true)) run_drains();
    });
}

void LightMutex::wait() {
    while (state_.exchange(awaited) != unlocked)
        syscall(SYS_futex, &state_, FUTEX_WAIT_PRIVATE, awaited, nullptr);
}

void LightMutex::wake() { syscall(SYS_futex, &state_, FUTEX_WAKE_PRIVATE, 1); }

DataMutex::DataMutex() : shared_(&stripes[next_stripe++ % stripes.size()].mutex) {}

void TaskMutex::lock() {
    if (generation_ != fork_generation()) {
        const std::lock_guard lock(stripes[0].mutex);
        if (generation_ != fork_generation()) new (&mutex_) std::recursive_mutex;
        generation_ = fork_generation();
    }
    mutex_.lock();
}

} // namespace quern::detail
