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
    using Value = GangValues::Value;

    /// An element or a line for each thread. `memory` is in the source.
    struct Access {
        Id memory;
        Value index;
        Type type;
    };

    bool is_interleaved(Id memory) const {
        return shape_.gang > 1 && source_[memory].opcode == QUERN_OP_ARRAY;
    }
    /// Whether the whole gang touches one element.
    bool is_single(const Access& access) const {
        return access.type.lanes == 1 && access.index.is_uniform() &&
               !is_interleaved(access.memory);
    }
    Value position(const Access& access);
    Id lanes_taking_part(const Registers& mask, int part);
    /// A LOAD of one register, or with a `value` a STORE.
    Id transfer(const Access& access, int part, const Registers& mask, std::optional<Id> value);
    Value load(const Access& access, const Registers& mask);
    void store(const Access& access, const Value& value, const Registers& mask);

    /// Whether the threads' lines follow each other in memory, with no gap.
    bool are_neighbours(const Access& lines, const Registers& mask) const;
    Access element_of(const Access& lines, int k);
    /// The k-th register's worth of the memory that such lines fill, for one part of the gang.
    Access run_of(const Access& lines, int part, int k);
    /// From those runs to a register for each element of the lines, or back.
    Registers transposed(Registers all, bool is_to_memory);

    const Program& source_;
    GangShape shape_;
    GangValues& values_;
    Builder& out_;
};

} // namespace quern::kernel::ir
