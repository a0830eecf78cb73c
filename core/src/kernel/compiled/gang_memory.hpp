#pragma once

#include "kernel/compiled/gang_values.hpp"

namespace quern::kernel::ir {

/// Translates a gang's accesses to memory. A `mask` says which threads take part: at least one, and
/// all if it is empty. The others touch nothing.
class GangMemory {
public:
    GangMemory(const Program& source, const GangShape& shape, GangValues& values, Builder& out)
        : source_(source), shape_(shape), values_(values), out_(out) {}

    /// A BUFFER, SHARED or ARRAY.
    void declare(Id id);
    void load(Id id, const Registers& mask);
    void store(Id id, const Registers& mask);
    void atomic(Id id, const Registers& mask);

private:
    bool is_interleaved(Id memory) const {
        return shape_.gang > 1 && source_[memory].opcode == QUERN_OP_ARRAY;
    }
    GangValues::Value position(const Instruction& access);
    Id lanes_taking_part(const Registers& mask, int part);
    /// A LOAD of one register, or with a `value` a STORE.
    Id transfer(const Instruction& access, Type type, int part, const Registers& mask,
                std::optional<Id> value);

    const Program& source_;
    GangShape shape_;
    GangValues& values_;
    Builder& out_;
};

} // namespace quern::kernel::ir
