// Instructions of one lane, spelled out in simpler ones. All operands are the builder's.
#pragma once

#include "kernel/builder.hpp"

namespace quern::kernel::ir {

/// DIVIDE or REMAINDER on integers, defined for every divisor.
Id total_division(Builder& out, quern_opcode opcode, Id a, Id b);
/// From floating point to an integer type.
Id saturating_cast(Builder& out, Type type, Id x);
Id from_half_by_bits(Builder& out, Id half);
Id to_half_by_bits(Builder& out, Id x);

/// Subgroups for a device that has none: values pass through shared memory.
class SubgroupsInMemory {
public:
    /// Declares its arrays, so it is made outside any block.
    SubgroupsInMemory(Builder& out, Type index);

    /// `lane` is in range.
    Id shuffle(Id value, Id lane);
    Id ballot(Id condition);

private:
    Id publish(Id value);
    Id read(Id array, Id lane);

    Builder& out_;
    Type index_;
    Id thread_;
    std::vector<Id> arrays_;
};

} // namespace quern::kernel::ir
