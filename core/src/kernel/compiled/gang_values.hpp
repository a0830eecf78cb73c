#pragma once

#include "kernel/builder.hpp"
#include "kernel/compiled/divergence.hpp"

namespace quern::kernel::ir {

/// The registers that together hold a gang's value, or a thread's line.
using Registers = std::vector<Id>;

struct GangShape {
    int gang = 1;
    /// The threads in one register: fewer than the gang, where a subgroup has 64-bit values.
    int lanes = 1;
    int register_bytes = 16;
    DType index_lane;
    DType mask_lane;
};

/// What a source program's values have become in the gang's program, and arithmetic on them.
class GangValues {
public:
    /// Either `registers`, or a `base`, which has a `stride` if it is affine. Where each thread of
    /// a gang has a line, only `elements`.
    struct Value {
        Id base = -1;
        Id stride = -1;
        Registers registers;
        std::vector<Value> elements;

        bool is_uniform() const { return base >= 0 && stride < 0; }
    };

    GangValues(const Program& source, const Divergence& divergence, const GangShape& shape,
               Builder& out)
        : source_(source), divergence_(divergence), shape_(shape), out_(out),
          values_(source.code.size()) {}

    Value& operator[](Id id) { return values_[id]; }
    bool is_vector(Id id) const {
        return shape_.gang == 1 ? source_[id].type.lanes > 1
                                : divergence_.spread(id) == Spread::varying;
    }
    /// Any value, lane by lane.
    Registers registers(Id id) { return registers(values_[id], source_[id].type); }
    Registers registers(const Value& value, Type type);

    /// A source type as a single value, in memory, and in a register.
    static Type scalar_type(Type type) { return type.is_index() ? Type{index_dtype} : type.lane(); }
    DType stored_type(Type type) const { return type.is_index() ? shape_.index_lane : type.scalar; }
    Type register_type(Type type) const;
    int register_count(Type type) const {
        return shape_.gang * type.lanes / register_type(type).lanes;
    }

    /// Translates a pure instruction or a SHUFFLE.
    void compute(Id id);
    /// A u32 with a bit for each lane of a mask.
    Id bits(Id mask) { return out_.add({QUERN_OP_MATH, {u32}, {mask}, 0, "bits"}); }
    Id bits(const Registers& mask);
    /// Whether a condition holds in every lane, or with `!truth` in none. To spare the vectors,
    /// it is taken apart, `depth` deep.
    Id is_everywhere(Id condition, bool truth, int depth = 8);
    /// Whether `a < b` or `a <= b` holds in every lane, for two indices.
    Id compares_everywhere(quern_opcode opcode, const Value& a, const Value& b);

    Id cast(Id value, DType to);
    Id index(std::int64_t value) { return out_.integer({index_dtype}, value); }
    /// An index that is not varying, in one lane.
    Id index_in_lane(const Value& value, int lane);
    Value advanced(Value position, int by);
    Id select(Id mask, Id a, Id b);
    /// The mask of where a comparison of two indices holds.
    Registers compare(quern_opcode opcode, const Value& a, const Value& b);
    /// Register by register. The lanes of masks may differ in size.
    Registers combine(quern_opcode opcode, const Registers& a, const Registers& b);

private:
    Id splat(Id scalar, Type type);
    Id compare(quern_opcode opcode, Id a, Id b);
    Id stride_of(const Instruction& instruction);
    Id lanewise(const Instruction& instruction, std::vector<Id> operands);
    Id wrapped(Id value, Type type);
    Registers packed(const Instruction& pack);
    Registers shuffled(const Instruction& shuffle);

    const Program& source_;
    const Divergence& divergence_;
    GangShape shape_;
    Builder& out_;
    std::vector<Value> values_;
};

} // namespace quern::kernel::ir
