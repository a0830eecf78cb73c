#pragma once

#include <cstddef>
#include <cstdint>

namespace quern::kernel::interpreter {

/// The threads of a group that run a block. Work is done from `begin` to `end`, which are tight.
struct Lanes {
    std::size_t begin = 0;
    std::size_t end = 0;
    std::size_t count = 0;
    /// Room for a 0 or 1 for each thread. It is read only where there are gaps.
    std::uint8_t* mask = nullptr;

    std::size_t span() const { return end - begin; }
    bool has_gaps() const { return count != span(); }

    template <class Visit> void for_each(const Visit& visit) const {
        const auto last = end;
        if (const auto* on = mask; has_gaps()) {
            for (auto lane = begin; lane < last; ++lane)
                if (on[lane]) visit(lane);
        } else {
            for (auto lane = begin; lane < last; ++lane) visit(lane);
        }
    }

    void clear() { begin = end = count = 0; }
    void assign(const Lanes& other);
    /// Those of `from`, which may be these, whose condition is as wanted.
    void choose(const Lanes& from, const std::uint8_t* conditions, bool wanted);
    /// The threads of two sets that have none in common.
    void unite(const Lanes& a, const Lanes& b);

private:
    void tighten();
};

} // namespace quern::kernel::interpreter
