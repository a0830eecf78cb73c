#include "kernel/compiled/divergence.hpp"

namespace quern::kernel::ir {

Divergence::Divergence(const Program& program, const Blocks& blocks, int gang)
    : program_(program), blocks_(blocks), gang_(gang), facts_(program.code.size()),
      diverges_(program.code.size()), has_break_(program.code.size()),
      last_read_(program.code.size()) {
    for (Id id = 0; id < program.size(); ++id)
        if (program[id].opcode == QUERN_OP_GET) last_read_[program[id].operands[0]] = id;
    for (bool has_changed = gang > 1; std::exchange(has_changed, false);)
        for (Id id = 0; id < program.size(); ++id) has_changed |= visit(id);
}

bool Divergence::is_partial(Id set) const {
    const auto variable = program_[set].operands[0];
    bool have_parted = false;
    for (auto block = blocks_.around(set); block > variable; block = blocks_.around(block)) {
        // The threads that were left out may read it in a later turn, or after this arm.
        if (have_parted && is_loop(program_[block].opcode)) return true;
        if (!diverges_[block]) continue;
        const auto middle = blocks_.middle_of(block);
        if (last_read_[variable] > (set < middle ? middle : blocks_.end_of(block))) return true;
        have_parted = true;
    }
    return false;
}

bool Divergence::visit(Id id) {
    const auto opcode = program_[id].opcode;
    const auto& operands = program_[id].operands;
    const auto differs = [&](Id value) { return spread(value) != Spread::uniform; };
    if (opcode == QUERN_OP_BREAK) return visit_break(id);
    if (opcode == QUERN_OP_VARIABLE || opcode == QUERN_OP_SET) {
        const bool is_set = opcode == QUERN_OP_SET;
        if (!differs(operands.back()) && !(is_set && is_partial(id))) return false;
        return std::exchange(facts_[is_set ? operands[0] : id].spread, Spread::varying) !=
               Spread::varying;
    }
    if (opens_block(opcode) && std::ranges::any_of(operands, differs)) diverges_[id] = true;
    facts_[id] = facts_of(id);
    return false;
}

bool Divergence::visit_break(Id id) {
    bool is_divergent = false;
    auto block = blocks_.around(id);
    for (; !is_loop(program_[block].opcode); block = blocks_.around(block)) {
        has_break_[block] = true;
        is_divergent = is_divergent || diverges_[block];
    }
    has_break_[block] = true;
    if (!is_divergent || diverges_[block]) return false;
    diverges_[block] = true;
    return true;
}

Divergence::Facts Divergence::facts_of(Id id) const {
    const auto& instruction = program_[id];
    const auto& [opcode, type, operands, immediate, name, place] = instruction;
    auto widest = Spread::uniform;
    for (const auto operand : operands) widest = std::max(widest, spread(operand));
    switch (opcode) {
    case QUERN_OP_CONSTANT:
        return {.zeros = std::countr_zero(immediate),
                .is_natural = static_cast<std::int64_t>(immediate) >= 0};
    case QUERN_OP_LOCAL_ID:
        if (immediate > 0) return {.is_natural = true};
        return {Spread::affine, true, std::countr_zero(static_cast<unsigned>(gang_)), true};
    case QUERN_OP_GROUP_ID:
    case QUERN_OP_GROUP_COUNT: return {.is_natural = true};
    case QUERN_OP_ARRAY:
    case QUERN_OP_ATOMIC: return {Spread::varying};
    case QUERN_OP_BALLOT: return {};
    case QUERN_OP_SHUFFLE:
        if (spread(operands[0]) == Spread::uniform) return {};
        break;
    case QUERN_OP_FOR: {
        if (spread(operands[2]) != Spread::uniform) break;
        auto counter = facts_[operands[0]];
        counter.zeros = std::min(counter.zeros, facts_[operands[2]].zeros);
        return counter;
    }
    default:
        if (type.is_index() && is_pure(opcode) && widest != Spread::varying)
            return facts_of_index(instruction, widest);
    }
    return {widest == Spread::uniform ? widest : Spread::varying};
}

Divergence::Facts Divergence::facts_of_index(const Instruction& instruction, Spread widest) const {
    const auto& a = facts_[instruction.operands.front()];
    const auto& b = facts_[instruction.operands.back()];
    const bool has_uniform = a.spread == Spread::uniform || b.spread == Spread::uniform;
    const bool are_natural = a.is_natural && b.is_natural;
    switch (instruction.opcode) {
    case QUERN_OP_ADD:
        return {widest, has_uniform && (a.has_unit_stride || b.has_unit_stride),
                std::min(a.zeros, b.zeros), are_natural};
    case QUERN_OP_SUBTRACT:
        return {widest, has_uniform && a.has_unit_stride, std::min(a.zeros, b.zeros)};
    case QUERN_OP_MULTIPLY:
        if (!has_uniform) return {Spread::varying};
        return {widest, false, std::min(a.zeros + b.zeros, 64), are_natural};
    case QUERN_OP_SHIFT_LEFT: return {b.spread == Spread::uniform ? widest : Spread::varying};
    case QUERN_OP_NEGATE:
    case QUERN_OP_SELECT: return {widest};
    default: return facts_of_digits(instruction, widest);
    }
}

/// An index that counts the gang's lanes in its last bits is often taken apart: `id / 32` is then
/// uniform, and `id % 32` still counts them.
Divergence::Facts Divergence::facts_of_digits(const Instruction& instruction, Spread widest) const {
    if (widest == Spread::uniform) return {};
    const auto& whole = facts_[instruction.operands.front()];
    const auto& by = program_[instruction.operands.back()];
    const int lane_bits = std::countr_zero(static_cast<unsigned>(gang_));
    if (by.opcode != QUERN_OP_CONSTANT || !whole.has_unit_stride || whole.zeros < lane_bits)
        return {Spread::varying};
    const Facts high{.is_natural = whole.is_natural};
    const Facts low{Spread::affine, true, lane_bits, whole.is_natural};
    const auto last_bits = static_cast<int>(by.immediate % static_cast<unsigned>(gang_));
    const bool splits_gangs =
        last_bits != 0 || !whole.is_natural || !facts_[instruction.operands.back()].is_natural;
    switch (instruction.opcode) {
    case QUERN_OP_AND:
        if (last_bits == 0) return high;
        if (last_bits == gang_ - 1) return low;
        break;
    case QUERN_OP_SHIFT_RIGHT:
        if (std::cmp_greater_equal(by.immediate, lane_bits)) return high;
        break;
    case QUERN_OP_DIVIDE:
    case QUERN_OP_REMAINDER:
        if (!splits_gangs) return instruction.opcode == QUERN_OP_DIVIDE ? high : low;
        break;
    default: break;
    }
    return {Spread::varying};
}

} // namespace quern::kernel::ir
