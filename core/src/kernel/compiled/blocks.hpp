#pragma once

#include "kernel/passes.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace quern::kernel::ir {

inline bool is_loop(quern_opcode opcode) {
    return opcode == QUERN_OP_FOR || opcode == QUERN_OP_LOOP;
}

/// How a program's branches and loops nest. A block goes by the IF, FOR or LOOP that opens it.
class Blocks {
public:
    static constexpr Id none = -1;

    explicit Blocks(const Program& program)
        : around_(program.code.size()), else_(program.code.size()), end_(program.code.size()) {
        Id open = none;
        for (Id id = 0; id < program.size(); ++id) {
            const auto opcode = program[id].opcode;
            around_[id] = open;
            if (opens_block(opcode)) open = id;
            if (opcode == QUERN_OP_ELSE) else_[open] = id;
            if (opcode == QUERN_OP_END) end_[std::exchange(open, around_[open])] = id;
        }
    }

    /// The innermost block that holds an instruction, or `none`.
    Id around(Id id) const { return around_[id]; }
    Id end_of(Id block) const { return end_[block]; }
    /// Its ELSE, or its END if it has none.
    Id middle_of(Id block) const { return else_[block] > 0 ? else_[block] : end_[block]; }

private:
    std::vector<Id> around_;
    std::vector<Id> else_;
    std::vector<Id> end_;
};

} // namespace quern::kernel::ir
