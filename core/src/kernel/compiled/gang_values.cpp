#include "kernel/compiled/gang_values.hpp"

namespace quern::kernel::ir {
namespace {

DType mask_lane_for(Type type) { return type.bits() == 64 ? i64 : i32; }

bool is_comparison(quern_opcode opcode) {
    return opcode >= QUERN_OP_EQUAL && opcode <= QUERN_OP_LESS_EQUAL;
}

} // namespace

Type GangValues::register_type(Type type) const {
    const auto lane = type.scalar == boolean ? shape_.mask_lane
                      : type.bits() < 32     ? i32
                                             : stored_type(type);
    if (shape_.gang > 1) return {lane, shape_.lanes};
    return {lane, std::min(type.lanes, shape_.register_bytes / static_cast<int>(lane.size()))};
}

Id GangValues::cast(Id value, DType to) {
    const auto from = out_.type(value);
    // Halves are widened like all small integers, but their conversions take them packed.
    if (const auto& made = out_.program()[value]; made.opcode == QUERN_OP_CAST && to == u16 &&
                                                  from.scalar == i32 &&
                                                  out_.type(made.operands[0]).scalar == u16)
        return made.operands[0];
    return out_.add(QUERN_OP_CAST, from.with(to), {value});
}

Id GangValues::splat(Id scalar, Type type) {
    const bool is_truth = out_.type(scalar).scalar == boolean;
    auto lane = cast(scalar, type.scalar);
    if (is_truth) lane = out_.add(QUERN_OP_NEGATE, type.lane(), {lane});
    if (const auto known = out_.constant(lane)) return out_.integer(type, *known);
    return out_.add(QUERN_OP_PACK, type, Registers(type.lanes, lane));
}

Id GangValues::index_in_lane(const Value& value, int lane) {
    if (value.stride < 0) return value.base;
    const auto offset = out_.apply(QUERN_OP_MULTIPLY, value.stride, index(lane));
    return out_.apply(QUERN_OP_ADD, value.base, offset);
}

GangValues::Value GangValues::advanced(Value position, int by) {
    if (position.base >= 0) position.base = out_.apply(QUERN_OP_ADD, position.base, index(by));
    for (auto& part : position.registers)
        part = out_.apply(QUERN_OP_ADD, part, out_.integer(out_.type(part), by));
    return position;
}

Registers GangValues::registers(const Value& value, Type type) {
    if (!value.registers.empty()) return value.registers;
    const auto held = register_type(type);
    Registers all;
    for (int part = 0; part < register_count(type); ++part) {
        all.push_back(splat(index_in_lane(value, part * held.lanes), held));
        if (value.stride < 0) continue;
        const auto lanes = out_.add({QUERN_OP_MATH, held, {}, 0, "lanes"});
        const auto offsets = out_.apply(QUERN_OP_MULTIPLY, lanes, splat(value.stride, held));
        all.back() = out_.apply(QUERN_OP_ADD, all.back(), offsets);
    }
    return all;
}

void GangValues::compute(Id id) {
    auto instruction = source_[id];
    const auto& operands = source_[id].operands;
    Value result;
    if (instruction.opcode == QUERN_OP_LANE && shape_.gang > 1) {
        result = values_[operands[0]].elements[instruction.immediate];
    } else if (instruction.opcode == QUERN_OP_PACK && shape_.gang > 1) {
        for (const auto operand : operands) result.elements.push_back(values_[operand]);
    } else if (instruction.opcode == QUERN_OP_LANE) {
        const auto line = registers(operands[0]);
        const auto held = out_.type(line[0]);
        result.base =
            cast(out_.add(QUERN_OP_LANE, held.lane(), {line[instruction.immediate / held.lanes]},
                          instruction.immediate % held.lanes),
                 scalar_type(instruction.type).scalar);
    } else if (instruction.opcode == QUERN_OP_PACK) {
        result.registers = packed(instruction);
    } else if (instruction.opcode == QUERN_OP_SHUFFLE) {
        result = is_vector(id) ? Value{.registers = shuffled(instruction)} : values_[operands[0]];
    } else if (is_vector(id)) {
        for (int part = 0; part < register_count(instruction.type); ++part)
            result.registers.push_back(lanewise(
                instruction, bridge::collect(operands.data(), operands.size(), [&](Id operand) {
                    return registers(operand)[part];
                })));
    } else {
        if (divergence_.spread(id) == Spread::affine) result.stride = stride_of(instruction);
        instruction.type = scalar_type(instruction.type);
        for (auto& operand : instruction.operands) operand = values_[operand].base;
        // What is left of `id & (gang - 1)` is the lane alone.
        const bool is_lane = result.stride >= 0 && instruction.opcode == QUERN_OP_AND &&
                             out_.constant(instruction.operands[1]) == shape_.gang - 1;
        result.base = is_lane ? index(0) : out_.add(std::move(instruction));
    }
    values_[id] = std::move(result);
}

Id GangValues::stride_of(const Instruction& instruction) {
    const auto opcode = instruction.opcode;
    const bool scales = opcode == QUERN_OP_MULTIPLY || opcode == QUERN_OP_SHIFT_LEFT;
    if (opcode == QUERN_OP_LOCAL_ID || opcode == QUERN_OP_AND || opcode == QUERN_OP_REMAINDER)
        return index(1);
    std::vector<Id> strides;
    for (const auto operand : instruction.operands) {
        const auto& [base, stride, registers, elements] = values_[operand];
        const bool is_factor = scales || !source_[operand].type.is_index();
        strides.push_back(stride >= 0 ? stride : is_factor ? base : index(0));
    }
    return out_.add(opcode, {index_dtype}, strides);
}

Id GangValues::select(Id mask, Id a, Id b) {
    const auto type = out_.type(a);
    return out_.select(cast(mask, mask_lane_for(type)), a, cast(b, type.scalar));
}

Id GangValues::compare(quern_opcode opcode, Id a, Id b) {
    const auto type = out_.type(a);
    return out_.add(opcode, type.with(mask_lane_for(type)), {a, cast(b, type.scalar)});
}

Registers GangValues::compare(quern_opcode opcode, const Value& a, const Value& b) {
    auto mask = registers(a, {index_dtype});
    const auto right = registers(b, {index_dtype});
    for (std::size_t part = 0; part < mask.size(); ++part)
        mask[part] = compare(opcode, mask[part], right[part]);
    return mask;
}

Registers GangValues::combine(quern_opcode opcode, const Registers& a, const Registers& b) {
    Registers all;
    for (std::size_t part = 0; part < a.size(); ++part)
        all.push_back(out_.apply(opcode, a[part], cast(b[part], out_.type(a[part]).scalar)));
    return all;
}

/// Cuts 32-bit lanes to the range of a smaller integer.
Id GangValues::wrapped(Id value, Type type) {
    if (type.bits() >= 32) return value;
    const auto held = out_.type(value);
    if (!type.is_signed())
        return out_.apply(QUERN_OP_AND, value, out_.integer(held, (1U << type.bits()) - 1));
    const auto spare = out_.integer(held, 32 - type.bits());
    return out_.apply(QUERN_OP_SHIFT_RIGHT, out_.apply(QUERN_OP_SHIFT_LEFT, value, spare), spare);
}

Id GangValues::lanewise(const Instruction& instruction, std::vector<Id> operands) {
    const auto& [opcode, type, sources, immediate, name, place] = instruction;
    if (opcode == QUERN_OP_SELECT) return select(operands[0], operands[1], operands[2]);
    if (opcode == QUERN_OP_FROM_HALF) operands[0] = cast(operands[0], u16);
    if (opcode == QUERN_OP_TO_HALF)
        return cast(out_.add(opcode, out_.type(operands[0]).with(u16), operands), i32);
    if (source_[sources[0]].type.scalar == boolean) {
        if (opcode == QUERN_OP_NOT) return out_.add(opcode, out_.type(operands[0]), operands);
        if (opcode >= QUERN_OP_AND && opcode <= QUERN_OP_XOR)
            return combine(opcode, {operands[0]}, {operands[1]})[0];
        // As a number, true is 1.
        for (auto& mask : operands) mask = out_.add(QUERN_OP_NEGATE, out_.type(mask), {mask});
    }
    if (is_comparison(opcode)) return compare(opcode, operands[0], operands[1]);
    return wrapped(out_.add({opcode, register_type(type), std::move(operands), 0, name}), type);
}

Registers GangValues::packed(const Instruction& pack) {
    const auto held = register_type(pack.type);
    Registers all;
    for (auto first = pack.operands.begin(); first != pack.operands.end(); first += held.lanes) {
        const auto lanes = bridge::collect(
            &*first, held.lanes, [&](Id lane) { return cast(values_[lane].base, held.scalar); });
        all.push_back(out_.add(QUERN_OP_PACK, held, lanes));
    }
    return all;
}

Registers GangValues::shuffled(const Instruction& shuffle) {
    const auto value = registers(shuffle.operands[0]);
    const auto held = out_.type(value[0]);
    Registers all;
    for (const auto wanted : registers(shuffle.operands[1])) {
        const auto lane = cast(wanted, mask_lane_for(held));
        const auto from = [&](Id part) {
            return out_.add({QUERN_OP_MATH, held, {part, lane}, 0, "permute"});
        };
        all.push_back(from(value[0]));
        if (value.size() == 1) continue;
        const auto is_low = compare(QUERN_OP_LESS, lane, out_.integer(out_.type(lane), held.lanes));
        all.back() = select(is_low, all.back(), from(value[1]));
    }
    return all;
}

Id GangValues::bits(const Registers& mask) {
    auto all = out_.integer({u32}, 0);
    for (std::uint64_t first = 0; const auto part : mask) {
        const auto placed = out_.apply(QUERN_OP_SHIFT_LEFT, bits(part), out_.integer({u32}, first));
        all = out_.apply(QUERN_OP_OR, all, placed);
        first += shape_.lanes;
    }
    return all;
}

Id GangValues::compares_everywhere(quern_opcode opcode, const Value& a, const Value& b) {
    if (!a.registers.empty() || !b.registers.empty()) {
        const auto votes = bits(compare(opcode, a, b));
        return out_.apply(QUERN_OP_EQUAL, votes, out_.integer({u32}, (1U << shape_.gang) - 1));
    }
    const auto in_lane = [&](int lane) {
        const auto left = index_in_lane(a, lane);
        return out_.apply(opcode, left, index_in_lane(b, lane));
    };
    // Between two straight lines, the ends decide.
    const auto last = in_lane(shape_.gang - 1);
    if (b.stride < 0 && a.stride >= 0 && out_.constant(a.stride) == 1) return last;
    return out_.apply(QUERN_OP_AND, in_lane(0), last);
}

Id GangValues::is_everywhere(Id condition, bool truth, int depth) {
    const auto& [opcode, type, operands, immediate, name, place] = source_[condition];
    if (!is_vector(condition)) {
        const auto value = values_[condition].base;
        return truth ? value : out_.add(QUERN_OP_NOT, type, {value});
    }
    if (opcode == QUERN_OP_NOT) return is_everywhere(operands[0], !truth, depth);
    if (opcode == (truth ? QUERN_OP_AND : QUERN_OP_OR) && depth > 0) {
        const auto first = is_everywhere(operands[0], truth, depth - 1);
        return out_.apply(QUERN_OP_AND, first, is_everywhere(operands[1], truth, depth - 1));
    }
    const bool is_less = opcode == QUERN_OP_LESS;
    if ((is_less || opcode == QUERN_OP_LESS_EQUAL) && source_[operands[0]].type.is_index()) {
        const auto& a = values_[operands[0]];
        const auto& b = values_[operands[1]];
        return truth ? compares_everywhere(opcode, a, b)
                     : compares_everywhere(is_less ? QUERN_OP_LESS_EQUAL : QUERN_OP_LESS, b, a);
    }
    const auto votes = bits(registers(condition));
    return out_.apply(QUERN_OP_EQUAL, votes,
                      out_.integer({u32}, truth ? (1U << shape_.gang) - 1 : 0));
}

} // namespace quern::kernel::ir
