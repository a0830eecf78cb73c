#pragma once

#include "kernel/passes.hpp"

#include <map>
#include <optional>

namespace quern::kernel::ir {

/// Appends instructions to a program, unless their value is already known.
class Builder {
public:
    /// The program starts with `like`'s settings and no code.
    Builder(const Program& like, bool reuses_loads);

    /// The instruction's value: a new position, or an earlier one that holds the same.
    Id add(Instruction instruction);
    Id add(quern_opcode opcode, Type type = {}, std::vector<Id> operands = {},
           std::uint64_t immediate = 0) {
        return add({opcode, type, std::move(operands), immediate});
    }
    /// An instruction of its first operand's type, or for a comparison of bool.
    Id apply(quern_opcode opcode, Id a, Id b);
    Id select(Id condition, Id a, Id b) { return add(QUERN_OP_SELECT, type(a), {condition, a, b}); }
    Id integer(Type of, std::uint64_t value) { return add(QUERN_OP_CONSTANT, of, {}, value); }
    Id real(Type of, double value) { return integer(of, std::bit_cast<std::uint64_t>(value)); }

    const Program& program() const { return program_; }
    Type type(Id id) const { return program_[id].type; }
    std::optional<std::uint64_t> constant(Id id) const {
        return program_[id].opcode == QUERN_OP_CONSTANT ? std::optional(program_[id].immediate)
                                                        : std::nullopt;
    }

private:
    std::optional<Id> simplified(const Instruction& instruction);
    std::optional<Id> simplified_binary(const Instruction& instruction);
    std::string key_of(const Instruction& instruction) const;
    void note_effect(const Instruction& instruction, Id id);

    Program program_;
    bool reuses_loads_;
    std::map<std::string, Id> values_;
    /// For each open block, the keys that it added.
    std::vector<std::vector<std::string>> scopes_{1};
    /// Goes up whenever writable memory may have changed.
    std::uint64_t memory_epoch_ = 0;
    /// What each variable is known to hold.
    std::map<Id, Id> held_;
};

/// The value of a pure instruction of one lane, if all its operands are constants.
std::optional<std::uint64_t> fold(const Instruction& instruction, const Program& program);

} // namespace quern::kernel::ir
