// Surviving fork and exit.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>

namespace quern::detail {

/// Goes up by one in the child of each fork.
unsigned fork_generation();

/// Whether the process has begun to exit. Drivers may have torn themselves down by then, so quern
/// leaves what it still holds to the system.
bool is_exiting();
/// Makes `is_exiting` turn true before the static destructors of all that is loaded now, and has
/// `drain` called at that moment, and before it when the main thread ends.
void watch_exit(std::function<void()> drain = {});

/// A lock that takes two instructions when it is free, where a pthread mutex takes fifty (Drepper,
/// Futexes Are Tricky).
class LightMutex {
public:
    void lock() {
        int expected = unlocked;
        if (!state_.compare_exchange_strong(expected, locked, std::memory_order_acquire)) wait();
    }
    void unlock() {
        if (state_.exchange(unlocked) == awaited) wake();
    }

private:
    enum : int { unlocked, locked, awaited };
    void wait();
    void wake();

    std::atomic<int> state_{unlocked};
};

/// Guards plain data. A fork waits for it, so the child sees the data whole. Several share one
/// lock: hold only one at a time, and call nothing that may block or take another.
class DataMutex {
public:
    DataMutex();
    void lock() { shared_->lock(); }
    void unlock() { shared_->unlock(); }

private:
    LightMutex* shared_;
};

/// Lets one thread do a long task, such as loading a plugin. Recursive. A fork does not wait for
/// it: the child gets it unlocked, and does the task again.
class TaskMutex {
public:
    void lock();
    void unlock() { mutex_.unlock(); }

private:
    std::recursive_mutex mutex_;
    std::atomic<unsigned> generation_{fork_generation()};
};

} // namespace quern::detail
