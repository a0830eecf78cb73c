#include "kernel/passes.hpp"

namespace quern::kernel::ir {
namespace {

/// Marks the instructions that open, divide, close or leave a block which the group must run
/// together: one that holds a barrier, or a break out of such a loop.
std::vector<bool> group_wide_control_flow(const Program& program) {
    std::vector<bool> is_marked(program.code.size());
    // A break may come before its loop's barrier, so it is only known in the second pass.
    for (int pass = 0; pass < 2; ++pass) {
        std::vector<Id> open;
        const auto mark_from = [&](auto block) {
            for (; block != open.end(); ++block) is_marked[*block] = true;
        };
        for (Id id = 0; id < program.size(); ++id) {
            const auto opcode = program[id].opcode;
            if (opens_block(opcode)) open.push_back(id);
            if (opcode == QUERN_OP_BARRIER) mark_from(open.begin());
            if (opcode == QUERN_OP_ELSE || opcode == QUERN_OP_END)
                is_marked[id] = is_marked[open.back()];
            if (opcode == QUERN_OP_END) open.pop_back();
            if (opcode != QUERN_OP_BREAK) continue;
            auto loop = open.end() - 1;
            while (program[*loop].opcode == QUERN_OP_IF) --loop;
            is_marked[id] = is_marked[*loop];
            if (is_marked[id]) mark_from(loop);
        }
    }
    return is_marked;
}

} // namespace

Program with_isolated_barriers(Program program) {
    const auto is_marked = group_wide_control_flow(program);
    auto source = std::exchange(program.code, {});
    const auto add_barrier = [&] {
        if (program.code.empty() || program.code.back().opcode != QUERN_OP_BARRIER)
            program.code.push_back({QUERN_OP_BARRIER});
    };
    std::vector<Id> moved_to(source.size());
    for (std::size_t id = 0; id < source.size(); ++id) {
        const auto opcode = source[id].opcode;
        if (opcode == QUERN_OP_BARRIER || is_marked[id]) add_barrier();
        if (opcode == QUERN_OP_BARRIER) continue;
        moved_to[id] = program.size();
        for (auto& operand : program.code.emplace_back(std::move(source[id])).operands)
            operand = moved_to[operand];
        if (is_marked[id] && opcode != QUERN_OP_BREAK) add_barrier();
    }
    return program;
}

} // namespace quern::kernel::ir
