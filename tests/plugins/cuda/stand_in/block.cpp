// A block's threads as fibers. A fiber runs one thread after another until one has to wait, so a
// kernel without barriers needs one fiber. makecontext only starts them: the switches are _setjmp
// and _longjmp, which unlike swapcontext make no system call.
#include "block.hpp"

#include "machine.hpp"

#include <sys/mman.h>
#include <ucontext.h>

#include <array>
#include <csetjmp>
#include <csignal>
#include <utility>

namespace stand_in {
namespace {

struct Fiber {
    std::jmp_buf state;
    ucontext_t start;
    bool has_started = false;
};

struct Lane {
    Fiber* fiber = nullptr;
    uint3 index;
    enum { running, at_barrier, at_meeting, ended } state = running;
    unsigned mask = 0;
    unsigned long long value = 0;
    const Meeting* meeting = nullptr;
};

struct Block {
    const Entry* entry = nullptr;
    void* const* arguments = nullptr;
    Thread thread{};
    std::vector<Lane> lanes;
    std::size_t started = 0;
    std::size_t current = 0;
    unsigned votes = 0;
    std::deque<Meeting> meetings;
    Refusal fault{CUDA_SUCCESS};

    std::jmp_buf scheduler;
    Fiber* fiber = nullptr;
    std::vector<std::unique_ptr<Fiber>> fibers;
    std::size_t fibers_in_use = 0;
};

Block& block = *new Block;

void enter(Fiber& fiber) {
    block.fiber = &fiber;
    if (_setjmp(block.scheduler) != 0) return;
    if (std::exchange(block.fiber->has_started, true)) _longjmp(block.fiber->state, 1);
    setcontext(&block.fiber->start);
}

Lane& become(std::size_t lane) {
    block.current = lane;
    block.thread.index = block.lanes[lane].index;
    block.thread.lane = lane % 32;
    return block.lanes[lane];
}

/// Goes straight on to the next thread that was released, or else to the scheduler.
void leave_fiber() {
    if (_setjmp(block.fiber->state) != 0) return;
    for (auto lane = block.current + 1; lane < block.started; ++lane) {
        if (block.lanes[lane].state != Lane::running) continue;
        block.fiber = become(lane).fiber;
        _longjmp(block.fiber->state, 1);
    }
    _longjmp(block.scheduler, 1);
}

void run_threads() {
    while (true) {
        while (block.started < block.lanes.size()) {
            auto& lane = become(block.started++);
            lane.fiber = block.fiber;
            block.entry->run(&block.thread, block.arguments);
            lane.state = Lane::ended;
        }
        leave_fiber();
    }
}

Fiber& next_fiber() {
    constexpr std::size_t stack_bytes = 512 << 10;
    constexpr std::size_t guard_bytes = 64 << 10;
    if (block.fibers_in_use == block.fibers.size()) {
        void* stack = mmap(nullptr, stack_bytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (stack == MAP_FAILED) throw Refusal{CUDA_ERROR_LAUNCH_FAILED, "no memory for a stack"};
        mprotect(stack, guard_bytes, PROT_NONE);
        // Stacks that all began at one offset in their pages would fight for the same cache lines.
        const std::size_t stagger = block.fibers.size() % 61 * 192;
        block.fibers.push_back(std::make_unique<Fiber>());
        block.fibers.back()->start.uc_stack = {.ss_sp = stack, .ss_size = stack_bytes - stagger};
    }
    auto& fiber = *block.fibers[block.fibers_in_use++];
    if (!fiber.has_started) {
        const auto stack = fiber.start.uc_stack;
        getcontext(&fiber.start);
        fiber.start.uc_stack = stack;
        makecontext(&fiber.start, run_threads, 0);
    }
    return fiber;
}

void fail(CUresult code, const char* why) {
    block.fault = {code, why};
    _longjmp(block.scheduler, 1);
}

unsigned barrier(bool vote) {
    auto& lane = block.lanes[block.current];
    lane.state = Lane::at_barrier;
    lane.value = vote;
    leave_fiber();
    return block.votes;
}

const Meeting* meet(unsigned mask, unsigned long long value) {
    if ((mask >> block.thread.lane & 1) == 0)
        fail(CUDA_ERROR_LAUNCH_FAILED, "a lane is missing from its own mask");
    auto& lane = block.lanes[block.current];
    lane.state = Lane::at_meeting;
    lane.mask = mask;
    lane.value = value;
    leave_fiber();
    return lane.meeting;
}

/// Lets the lanes in the mask of this one go on, if all have come.
bool hold_meeting(std::size_t caller) {
    const auto first = caller - caller % 32;
    const auto mask = block.lanes[caller].mask;
    Meeting meeting{};
    for (unsigned i = 0; i < 32 && first + i < block.lanes.size(); ++i) {
        const auto& lane = block.lanes[first + i];
        if ((mask >> i & 1) == 0 || lane.state == Lane::ended) continue;
        if (lane.state != Lane::at_meeting || lane.mask != mask) return false;
        meeting.lanes |= 1U << i;
        meeting.values[i] = lane.value;
    }
    block.meetings.push_back(meeting);
    for (unsigned i = 0; i < 32; ++i) {
        if ((meeting.lanes >> i & 1) == 0) continue;
        block.lanes[first + i].state = Lane::running;
        block.lanes[first + i].meeting = &block.meetings.back();
    }
    return true;
}

/// Called when every thread waits or has ended. False if all have ended.
bool release_threads() {
    block.meetings.clear();
    bool is_meeting_due = false;
    for (std::size_t i = 0; i < block.lanes.size(); ++i)
        if (block.lanes[i].state == Lane::at_meeting && !hold_meeting(i)) is_meeting_due = true;
    if (!block.meetings.empty()) return true;
    if (is_meeting_due) throw Refusal{CUDA_ERROR_LAUNCH_FAILED, "a warp waits for ever"};

    bool has_released = false;
    block.votes = 0;
    for (auto& lane : block.lanes) {
        if (lane.state != Lane::at_barrier) continue;
        block.votes += static_cast<unsigned>(lane.value);
        lane.state = Lane::running;
        has_released = true;
    }
    return has_released;
}

void run_block() {
    const auto resume = [](Fiber& fiber) {
        enter(fiber);
        if (block.fault.code != CUDA_SUCCESS) throw std::exchange(block.fault, {CUDA_SUCCESS});
    };
    for (auto& lane : block.lanes) lane.state = Lane::running;
    block.started = block.fibers_in_use = 0;
    while (block.started < block.lanes.size()) resume(next_fiber());
    while (release_threads())
        for (std::size_t i = 0; i < block.lanes.size(); ++i)
            if (block.lanes[i].state == Lane::running) resume(*become(i).fiber);
}

/// While it lives, a signal in a kernel fails the launch. One in another thread stays fatal.
class FaultTrap {
public:
    FaultTrap() {
        struct sigaction action{};
        action.sa_flags = SA_NODEFER;
        action.sa_handler = [](int number) {
            if (is_in_kernel && number == SIGSEGV)
                fail(CUDA_ERROR_ILLEGAL_ADDRESS, "a kernel used memory that it was not given");
            if (is_in_kernel)
                fail(CUDA_ERROR_LAUNCH_FAILED,
                     "a kernel used a misaligned address, or divided by 0");
            std::signal(number, SIG_DFL);
        };
        for (auto& [number, previous] : handlers_) sigaction(number, &action, &previous);
        is_in_kernel = true;
    }
    FaultTrap(const FaultTrap&) = delete;
    FaultTrap& operator=(const FaultTrap&) = delete;
    ~FaultTrap() {
        is_in_kernel = false;
        for (auto& [number, previous] : handlers_) sigaction(number, &previous, nullptr);
    }

private:
    static inline thread_local bool is_in_kernel = false;
    std::array<std::pair<int, struct sigaction>, 4> handlers_{
        {{SIGSEGV, {}}, {SIGILL, {}}, {SIGTRAP, {}}, {SIGFPE, {}}}};
};

template <class Function> void for_each_index(uint3 size, const Function& function) {
    for (unsigned z = 0; z < size.z; ++z)
        for (unsigned y = 0; y < size.y; ++y)
            for (unsigned x = 0; x < size.x; ++x) function(uint3{x, y, z});
}

} // namespace

void run_grid(const Entry& entry, void* const* arguments, uint3 grid_size, uint3 block_size) {
    block.entry = &entry;
    block.arguments = arguments;
    block.thread = {.block_size = block_size,
                    .grid_size = grid_size,
                    .barrier = barrier,
                    .meet = meet,
                    .trap = [] { fail(CUDA_ERROR_LAUNCH_FAILED, "a kernel called __trap"); }};
    block.lanes.clear();
    for_each_index(block_size, [](uint3 index) { block.lanes.push_back({.index = index}); });
    const FaultTrap trap;
    try {
        for_each_index(grid_size, [](uint3 index) {
            block.thread.block = index;
            run_block();
        });
    } catch (const Refusal&) {
        for (auto& fiber : block.fibers) fiber->has_started = false;
        throw;
    }
}

} // namespace stand_in
