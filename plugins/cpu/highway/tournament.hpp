#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <thread>
#include <vector>

namespace quern::highway {

/// The order in which blocks of bodies meet: a round-robin tournament, in each round of which every
/// block meets one other, or itself. Any thread may work out any meeting, but a block takes in its
/// results round by round. So one array of sums serves all threads, and the roundings are the same
/// however many there are.
class Tournament {
public:
    struct Meeting {
        std::size_t number;
        std::size_t round;
        std::size_t rows;
        std::size_t columns;
    };

    /// The count must be odd.
    explicit Tournament(std::size_t block_count) : turns_(block_count) {}

    std::size_t round_count() const { return turns_.size(); }
    std::size_t meeting_count() const { return round_count() * meetings_a_round(); }

    /// Whoever takes a meeting must take the turns of its blocks: later meetings wait for that.
    Meeting take_meeting() {
        const auto number = next_.fetch_add(1, std::memory_order_relaxed);
        const auto round = number / meetings_a_round();
        // A block's meeting with itself is half the work, and comes last to fill the gaps.
        const auto reach = meetings_a_round() - 1 - number % meetings_a_round();
        const auto blocks = turns_.size();
        return {number, round, (round + blocks - reach) % blocks, (round + reach) % blocks};
    }

    /// Runs `take_in` once the block has the results of all earlier rounds.
    template <class Action>
    void take_turn(std::size_t block, std::size_t round, const Action& take_in) {
        auto& turn = turns_[block];
        // The meeting waited for began earlier, so the wait is short unless its thread has no core.
        for (int tries = 0; turn.load(std::memory_order_acquire) != round; ++tries) {
            if (tries < 1000)
                std::this_thread::yield();
            else
                std::this_thread::sleep_for(std::chrono::microseconds(100));
        }
        take_in();
        turn.store(round + 1, std::memory_order_release);
    }

private:
    std::size_t meetings_a_round() const { return (turns_.size() + 1) / 2; }

    std::vector<std::atomic<std::size_t>> turns_;
    std::atomic<std::size_t> next_{0};
};

} // namespace quern::highway
