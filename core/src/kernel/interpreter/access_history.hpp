// Remembers enough of the accesses to one buffer or shared array to find every data race on it.
#pragma once

#include <quern/kernel/ir.hpp>

#include <memory>
#include <optional>

namespace quern::kernel::interpreter {

struct Access {
    std::uint64_t group : 48 = 0;
    std::uint64_t thread : 16 = 0;
    /// Goes up at each of the group's barriers. 0 stands for no access.
    std::uint32_t phase = 0;
    ir::Id instruction = 0;
};

enum class AccessKind : std::uint8_t { write, read, atomic };

/// Groups must run one after another. It takes 16 bytes for each element that is written, 32 for
/// each that is read and 32 for each that an atomic changes, in pages as they are touched.
class AccessHistory {
public:
    /// Each group has its own copy of memory that `is_shared`.
    AccessHistory(std::uint64_t length, bool is_shared);

    /// Records an access, and gives an earlier one that it races with.
    std::optional<Access> add(std::uint64_t element, AccessKind kind, const Access& access);

private:
    static constexpr std::uint64_t page_size = 1024;
    /// A write replaces the one before. Of reads and of atomics, two by different threads are kept,
    /// since any later thread differs from one of them.
    static constexpr std::array<std::size_t, 3> kept{1, 2, 2};

    bool races(const Access& earlier, const Access& later) const;

    bool is_shared_;
    std::vector<std::array<std::unique_ptr<Access[]>, 3>> pages_;
};

} // namespace quern::kernel::interpreter
