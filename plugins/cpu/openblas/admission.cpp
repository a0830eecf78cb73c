#include "cpu/openblas/admission.hpp"

#include <cblas.h>
#include <pthread.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

namespace quern::openblas {
namespace {

/// Every build of OpenBLAS has 50 buffers or more, and no more than half go to its own threads.
constexpr int most_callers = 24;

/// Whoever must wait does so holding the door, so that later callers cannot starve it.
std::mutex door;
std::atomic<int> callers;
/// OpenBLAS may grant fewer threads than it is asked for, and its host may change the number too.
int threads_asked;
int threads_granted;

void wait_for_callers(int most) {
    while (callers.load(std::memory_order_acquire) > most)
        std::this_thread::sleep_for(std::chrono::microseconds(50));
}

void close_door() {
    door.lock();
    wait_for_callers(0);
}

void open_door() { door.unlock(); }

// Handlers run in reverse order before a fork, so this one runs before OpenBLAS's own.
[[maybe_unused]] const int fork_handlers = pthread_atfork(close_door, open_door, open_door);

} // namespace

Admission::Admission(int thread_count) {
    const std::lock_guard lock(door);
    if (thread_count != any_thread_count &&
        (thread_count != threads_asked || openblas_get_num_threads() != threads_granted)) {
        wait_for_callers(0);
        openblas_set_num_threads(thread_count);
        threads_asked = thread_count;
        threads_granted = openblas_get_num_threads();
    }
    // A build without threads has no locks either.
    static const bool is_reentrant = openblas_get_parallel() != OPENBLAS_SEQUENTIAL;
    wait_for_callers(is_reentrant ? most_callers - 1 : 0);
    callers.fetch_add(1, std::memory_order_relaxed);
}

Admission::~Admission() { callers.fetch_sub(1, std::memory_order_release); }

} // namespace quern::openblas
