#pragma once

#include "kernel/interpreter/access_history.hpp"
#include "kernel/interpreter/group.hpp"

#include <map>

namespace quern::kernel::interpreter {

/// Watches one launch, and throws CheckFailed before a step that breaks a rule of the language.
class Checker {
public:
    Checker(const Plan& plan, const quern::detail::GroupCounts& counts,
            std::span<const quern_argument> arguments);

    void start_group(std::uint64_t group);
    void check(const Group& group, const Step& step, const Lanes& lanes);
    /// Before a FOR's counter goes up.
    void check_next_turn(const Group& group, const Step& loop, const Lanes& lanes) const;

private:
    struct Memory {
        std::uint64_t length;
        /// Only where threads can race.
        std::optional<AccessHistory> history;
        /// Empty for a buffer. A thread's own array has one for each element and thread.
        std::vector<bool> is_written;
    };

    void check_access(const Group& group, const Step& step, const Lanes& lanes);
    void check_index(const Group& group, const Step& step, const Lanes& lanes) const;
    void check_arithmetic(const Group& group, const Step& step, const Lanes& lanes) const;
    void check_whole_group(const Step& step, const Lanes& lanes) const;

    /// `deed` follows the thread's name.
    [[noreturn]] void fail(Id id, std::size_t lane, const std::string& deed) const;
    std::string thread_name(std::uint64_t group, std::size_t lane) const;
    std::string memory_name(Id id) const;
    std::string place_of(Id id) const;

    const Plan& plan_;
    quern::detail::GroupCounts counts_;
    std::map<Id, Memory> memories_;
    std::uint64_t group_ = 0;
    std::uint32_t phase_ = 0;
};

} // namespace quern::kernel::interpreter
