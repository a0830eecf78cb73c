// All that the interpreter works out about a program before its first launch.
#pragma once

#include "kernel/interpreter/lane_loops.hpp"

namespace quern::kernel::interpreter {

using ir::Id;

/// An instruction that has work to do in each group.
struct Step {
    quern_opcode opcode = QUERN_OP_CONSTANT;
    Id id = 0;
    /// Those past the last repeat the first.
    std::array<Id, 4> operands{};
    std::size_t operand_count = 0;
    std::uint64_t immediate = 0;
    /// Of the result, or of what is stored.
    ir::Type type;
    /// A SET's is a SELECT, and a FOR's is its counter's ADD.
    LaneLoop loop;
    /// For a block: its depth, and how many steps ahead its ELSE (or else its END) and its END are.
    std::size_t depth = 0;
    std::ptrdiff_t to_else = 0;
    std::ptrdiff_t to_end = 0;
    /// Whether its operands are indices, so that it may have a result without a loop.
    bool is_on_indices = false;
    /// For a GET or LOAD: nothing changes the source while the result is needed, so it is not
    /// copied.
    bool borrows = false;
    /// The next step is a SET or STORE and the result's only use, so it can be computed in place.
    bool feeds_next = false;
};

struct Plan {
    /// A checked plan never computes a result in memory ahead of the store's check.
    Plan(ir::Program lowered, std::uint32_t vector_lanes, bool is_checked);

    ir::Program program;
    std::size_t threads;
    std::vector<Step> steps;
    /// PARAMETERs and BUFFERs, in the order of a launch's arguments.
    std::vector<Id> arguments;
    ir::Type index{i32};
    LaneLoop index_less;

    /// For each value, variable and array: where it lies in a group's workspace, in bytes.
    std::vector<std::size_t> offsets;
    /// The size of one value for every thread, of any type.
    std::size_t register_bytes;
    std::size_t workspace_bytes = 0;
    /// How deep its blocks are nested.
    std::size_t depth = 0;
    /// Roughly, in additions for one thread.
    double cost = 1;
};

} // namespace quern::kernel::interpreter
