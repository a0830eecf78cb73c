#include "kernel/compiled/gang_memory.hpp"

namespace quern::kernel::ir {

void GangMemory::declare(Id id) {
    auto memory = source_[id];
    memory.type.scalar = values_.stored_type(memory.type);
    if (is_interleaved(id)) memory.immediate *= shape_.gang;
    values_[id] = {out_.add(std::move(memory))};
}

/// The threads' own arrays are interleaved, so that one element of each makes a vector.
GangValues::Value GangMemory::position(const Instruction& access) {
    const auto index = values_[access.operands[1]];
    const auto one = values_.index(1);
    if (shape_.gang == 1) return {index.base, one};
    if (!is_interleaved(access.operands[0])) return index;
    if (index.base >= 0 && index.stride < 0)
        return {out_.apply(QUERN_OP_MULTIPLY, index.base, values_.index(shape_.gang)), one};
    auto all = values_.registers({values_.index(0), one}, {index_dtype});
    for (std::size_t part = 0; const auto element : values_.registers(index, {index_dtype})) {
        const auto first =
            out_.apply(QUERN_OP_MULTIPLY, element, out_.integer(out_.type(element), shape_.gang));
        all[part] = out_.apply(QUERN_OP_ADD, first, all[part]);
        ++part;
    }
    return {.registers = all};
}

Id GangMemory::lanes_taking_part(const Registers& mask, int part) {
    return mask.empty() ? out_.integer({u32}, (1U << shape_.lanes) - 1) : values_.bits(mask[part]);
}

Id GangMemory::transfer(const Instruction& access, Type type, int part, const Registers& mask,
                        std::optional<Id> value) {
    const auto memory = values_[access.operands[0]].base;
    const auto at = position(access);
    const Type stored{values_.stored_type(type), values_.register_type(type).lanes};
    const auto emit = [&](const char* load, const char* store, Id index, std::optional<Id> how) {
        Instruction made{value ? QUERN_OP_STORE : QUERN_OP_LOAD, stored, {memory, index}};
        made.name = value ? store : load;
        if (value) made.operands.push_back(values_.cast(*value, stored.scalar));
        if (how) made.operands.push_back(*how);
        return out_.add(std::move(made));
    };
    const bool is_dense = at.stride >= 0 && out_.constant(at.stride) == 1;
    if (at.stride < 0 || (!is_dense && !mask.empty())) {
        const auto indices = values_.registers(at, {index_dtype})[part];
        return emit("gather", "scatter", indices, lanes_taking_part(mask, part));
    }
    const auto first = values_.index_in_lane(at, part * stored.lanes);
    if (!is_dense) return emit("load_strided", "store_strided", first, at.stride);
    if (mask.empty()) return emit("load", "store", first, {});
    if (!is_interleaved(access.operands[0]))
        return emit("load_masked", "store_masked", first, lanes_taking_part(mask, part));
    // The gang owns the whole vector. Without masked accesses, it can stay in a register.
    if (value) {
        const auto old = out_.add({QUERN_OP_LOAD, stored, {memory, first}, 0, "load"});
        value = values_.select(mask[part], *value, values_.cast(old, out_.type(*value).scalar));
    }
    return emit("load", "store", first, {});
}

void GangMemory::load(Id id, const Registers& mask) {
    const auto& access = source_[id];
    GangValues::Value result;
    if (values_.is_vector(id)) {
        const auto lane = values_.register_type(access.type).scalar;
        for (int part = 0; part < values_.register_count(access.type); ++part)
            result.registers.push_back(
                values_.cast(transfer(access, access.type, part, mask, {}), lane));
    } else {
        const auto element =
            out_.add(QUERN_OP_LOAD, {values_.stored_type(access.type)},
                     {values_[access.operands[0]].base, values_[access.operands[1]].base});
        result.base = values_.cast(element, GangValues::scalar_type(access.type).scalar);
    }
    values_[id] = std::move(result);
}

void GangMemory::store(Id id, const Registers& mask) {
    const auto& access = source_[id];
    const auto& operands = access.operands;
    const auto type = source_[operands[2]].type;
    const auto is_single = [&](Id each) {
        return !values_.is_vector(each) && values_[each].stride < 0;
    };
    if (std::ranges::all_of(operands, is_single)) {
        const auto element = values_.cast(values_[operands[2]].base, values_.stored_type(type));
        out_.add(QUERN_OP_STORE, {},
                 {values_[operands[0]].base, values_[operands[1]].base, element});
        return;
    }
    for (int part = 0; const auto value : values_.registers(operands[2]))
        transfer(access, type, part++, mask, value);
}

void GangMemory::atomic(Id id, const Registers& mask) {
    auto each = source_[id];
    const auto& operands = source_[id].operands;
    if (shape_.gang == 1) {
        for (auto& operand : each.operands) operand = values_[operand].base;
        values_[id] = {out_.add(std::move(each))};
        return;
    }
    // Threads that add to one element do it in one step.
    const auto& index = values_[operands[1]];
    const bool is_joint = each.immediate == QUERN_ATOMIC_ADD && index.base >= 0 && index.stride < 0;
    each.type = values_.register_type(source_[id].type);
    Registers olds;
    for (int part = 0; part < values_.register_count(source_[id].type); ++part) {
        each.operands = {values_[operands[0]].base,
                         is_joint ? index.base : values_.registers(operands[1])[part]};
        for (const auto operand : std::span(operands).subspan(2))
            each.operands.push_back(values_.registers(operand)[part]);
        each.operands.push_back(lanes_taking_part(mask, part));
        olds.push_back(out_.add(each));
    }
    values_[id] = {.registers = olds};
}

} // namespace quern::kernel::ir
