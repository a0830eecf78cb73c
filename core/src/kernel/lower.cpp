#include "kernel/emulation.hpp"

namespace quern::kernel::ir {
namespace {

class Lowering {
public:
    Lowering(const Program& source, const Abilities& abilities,
             const Specialisation& specialisation)
        : source_(source), abilities_(abilities), specialisation_(specialisation),
          index_{DType(QUERN_CODE_INDEX, specialisation.has_wide_indices ? 64 : 32)},
          out_(source, !abilities.checks), emulated_(out_, index_), values_(source.code.size()) {
        if (!specialisation.is_split) return;
        for (const char* what : {"first_group", "all_groups"})
            for (const char axis : {'x', 'y', 'z'})
                piece_.push_back(
                    out_.add({QUERN_OP_PARAMETER, index_, {}, 0, message("{}_{}", what, axis)}));
    }

    Program run() {
        for (Id id = 0; id < source_.size(); ++id) {
            auto instruction = source_[id];
            if (instruction.type.is_index()) instruction.type.scalar = index_.scalar;
            for (auto& operand : instruction.operands) operand = values_[operand];
            if (!follow_blocks(instruction, id)) values_[id] = by_lines(std::move(instruction));
        }
        return without_dead_code(out_.program());
    }

private:
    /// The ELSE or END that closes the block which opens at `id`.
    Id close_of(Id id) const {
        for (int depth = 1;;) {
            const auto opcode = source_[++id].opcode;
            if (depth == 1 && (opcode == QUERN_OP_ELSE || opcode == QUERN_OP_END)) return id;
            depth += opens_block(opcode) ? 1 : opcode == QUERN_OP_END ? -1 : 0;
        }
    }

    /// Drops a branch whose condition is constant, and what it does not take. True if it did.
    bool follow_blocks(const Instruction& instruction, Id& id) {
        const auto opcode = instruction.opcode;
        if (opens_block(opcode)) {
            const auto condition =
                opcode == QUERN_OP_IF ? out_.constant(instruction.operands[0]) : std::nullopt;
            if (condition == 0) id = close_of(id);
            if (source_[id].opcode != QUERN_OP_END) is_dropped_.push_back(condition.has_value());
            return condition.has_value();
        }
        if (opcode != QUERN_OP_ELSE && opcode != QUERN_OP_END) return false;
        const bool is_dropped = is_dropped_.back();
        if (is_dropped && opcode == QUERN_OP_ELSE) id = close_of(id);
        if (source_[id].opcode == QUERN_OP_END) is_dropped_.pop_back();
        return is_dropped;
    }

    bool keeps_lines(const Instruction& instruction, Type type) const {
        const auto opcode = instruction.opcode;
        if (opcode == QUERN_OP_LOAD || opcode == QUERN_OP_STORE)
            return abilities_.lines != LineSupport::none &&
                   (specialisation_.is_aligned || abilities_.unaligned_lines ||
                    out_.program()[instruction.operands[0]].opcode != QUERN_OP_BUFFER);
        const bool is_arithmetic = (opcode >= QUERN_OP_VARIABLE && opcode <= QUERN_OP_SET) ||
                                   (opcode >= QUERN_OP_NEGATE && opcode <= QUERN_OP_DIVIDE) ||
                                   opcode == QUERN_OP_MATH;
        return opcode == QUERN_OP_PACK ||
               (abilities_.lines == LineSupport::arithmetic && type.is_float() && is_arithmetic);
    }

    /// Splits what the engine cannot do on a whole line. The lanes' results are packed again, and
    /// the packs fold away where they are only taken apart. A split variable is a pack of
    /// variables.
    Id by_lines(Instruction instruction) {
        const auto opcode = instruction.opcode;
        if (opcode >= QUERN_OP_COPY) return optional_instruction(std::move(instruction));
        const bool is_statement = opcode == QUERN_OP_STORE || opcode == QUERN_OP_SET;
        const auto type = is_statement ? out_.type(instruction.operands.back()) : instruction.type;
        if (type.lanes == 1) return single(std::move(instruction));
        if (keeps_lines(instruction, type)) return out_.add(std::move(instruction));

        const bool is_access = opcode == QUERN_OP_LOAD || opcode == QUERN_OP_STORE;
        if (const auto& at = instruction.operands; is_access && abilities_.checks)
            out_.add({QUERN_OP_CHECK_INDEX,
                      {},
                      {at[0], at[1]},
                      static_cast<std::uint64_t>(type.lanes),
                      {},
                      instruction.place});
        std::vector<Id> lanes;
        for (int lane = 0; lane < type.lanes; ++lane) {
            auto part = instruction;
            part.type.lanes = 1;
            for (auto& operand : part.operands)
                if (const auto whole = out_.type(operand); whole.lanes > 1)
                    operand = out_.add(QUERN_OP_LANE, whole.lane(), {operand}, lane);
            if (is_access)
                part.operands[1] =
                    out_.apply(QUERN_OP_ADD, part.operands[1], out_.integer(index_, lane));
            lanes.push_back(single(std::move(part)));
        }
        return is_statement ? -1 : out_.add(QUERN_OP_PACK, type, lanes);
    }

    /// Copies and matrices, which stay whole where the engine has them.
    Id optional_instruction(Instruction instruction) {
        const auto& [opcode, type, operands, immediate, name, place] = instruction;
        if (opcode == QUERN_OP_COPY) {
            const auto bytes = type.scalar.size() * type.lanes;
            if (!abilities_.copies || !specialisation_.is_aligned || bytes < 4 || bytes > 16) {
                const auto line =
                    by_lines({QUERN_OP_LOAD, type, {operands[2], operands[3]}, 0, {}, place});
                return by_lines(
                    {QUERN_OP_STORE, {}, {operands[0], operands[1], line}, 0, {}, place});
            }
        } else if (opcode == QUERN_OP_AWAIT_COPIES) {
            if (!abilities_.copies) return -1;
        } else if (!abilities_.matrices) {
            throw Unavailable("kernel {}, at {}: this device has no tensor cores", source_.name,
                              place);
        }
        if (opcode == QUERN_OP_COPY || opcode == QUERN_OP_MATRIX_LOAD) {
            const auto [rest, offset] = with_offset(operands[1], 8);
            instruction.operands[1] = rest;
            instruction.operands.push_back(out_.integer(index_, offset));
        }
        return out_.add(std::move(instruction));
    }

    /// An index as a sum of some value and a small constant, which is sought `depth` sums and
    /// products deep. Accesses that differ only in the constant then share one address register.
    std::pair<Id, std::uint64_t> with_offset(Id index, int depth) {
        constexpr std::uint64_t limit = 1U << 18U;
        const auto small = [&](Id id) {
            return std::min(out_.constant(id).value_or(limit), limit);
        };
        if (const auto value = small(index); value < limit) return {out_.integer(index_, 0), value};
        const auto opcode = out_.program()[index].opcode;
        if (depth == 0 || (opcode != QUERN_OP_ADD && opcode != QUERN_OP_MULTIPLY))
            return {index, 0};

        const auto operands = out_.program()[index].operands;
        const auto [left, in_left] = with_offset(operands[0], depth - 1);
        const auto [right, in_right] = opcode == QUERN_OP_ADD
                                           ? with_offset(operands[1], depth - 1)
                                           : std::pair(operands[1], small(operands[1]));
        const auto offset = opcode == QUERN_OP_ADD ? in_left + in_right : in_left * in_right;
        if (offset == 0 || offset >= limit) return {index, 0};
        return {out_.apply(opcode, left, right), offset};
    }

    Id single(Instruction instruction) {
        const auto opcode = instruction.opcode;
        const auto type = instruction.type;
        auto& operands = instruction.operands;
        switch (opcode) {
        case QUERN_OP_GROUP_ID:
            if (piece_.empty()) break;
            return out_.apply(QUERN_OP_ADD, piece_[instruction.immediate], out_.add(instruction));
        case QUERN_OP_GROUP_COUNT:
            if (piece_.empty()) break;
            return piece_[3 + instruction.immediate];
        case QUERN_OP_CHECK_INDEX:
            if (abilities_.checks) break;
            return -1;
        case QUERN_OP_DIVIDE:
        case QUERN_OP_REMAINDER:
            if (type.is_float()) break;
            return total_division(out_, opcode, operands[0], operands[1]);
        case QUERN_OP_SHIFT_LEFT:
        case QUERN_OP_SHIFT_RIGHT:
            operands[1] =
                out_.apply(QUERN_OP_AND, operands[1], out_.integer(type, type.bits() - 1));
            break;
        case QUERN_OP_CAST:
            if (type.scalar == boolean)
                return out_.apply(QUERN_OP_NOT_EQUAL, operands[0],
                                  out_.integer(out_.type(operands[0]), 0));
            if (type.is_float() || !out_.type(operands[0]).is_float()) break;
            return saturating_cast(out_, type, operands[0]);
        case QUERN_OP_FROM_HALF:
        case QUERN_OP_TO_HALF:
            if (abilities_.half_conversions) break;
            return (opcode == QUERN_OP_TO_HALF ? to_half_by_bits : from_half_by_bits)(out_,
                                                                                      operands[0]);
        case QUERN_OP_FOR:
            if (const auto step = out_.constant(operands[2]);
                step && static_cast<std::int64_t>(*step) < 1)
                throw InvalidArgument("kernel {}, at {}: a loop's step must be above 0",
                                      source_.name, instruction.place);
            break;
        case QUERN_OP_SHUFFLE: return shuffle(std::move(instruction));
        case QUERN_OP_BALLOT:
            if (abilities_.subgroups) break;
            return emulated_.ballot(operands[0]);
        default: break;
        }
        return out_.add(std::move(instruction));
    }

    Id shuffle(Instruction instruction) {
        auto& operands = instruction.operands;
        if (source_.subgroup_size == 1) return operands[0];
        if (const auto narrow = instruction.type; narrow.bits() < 32) {
            instruction.type = {i32};
            operands[0] = out_.add(QUERN_OP_CAST, {i32}, {operands[0]});
            return single({QUERN_OP_CAST, narrow, {shuffle(std::move(instruction))}});
        }
        operands[1] =
            out_.apply(QUERN_OP_AND, operands[1], out_.integer(index_, source_.subgroup_size - 1));
        return abilities_.subgroups ? out_.add(std::move(instruction))
                                    : emulated_.shuffle(operands[0], operands[1]);
    }

    const Program& source_;
    const Abilities& abilities_;
    const Specialisation& specialisation_;
    Type index_;
    Builder out_;
    SubgroupsInMemory emulated_;
    /// For each instruction of the source, its value in the result.
    std::vector<Id> values_;
    std::vector<Id> piece_;
    /// For each open block of the source, whether it has no block in the result.
    std::vector<bool> is_dropped_;
};

} // namespace

Program lower(const Program& program, const Abilities& abilities,
              const Specialisation& specialisation) {
    auto lowered = Lowering(program, abilities, specialisation).run();
    if (abilities.conditional_barriers) return lowered;
    return with_isolated_barriers(std::move(lowered));
}

} // namespace quern::kernel::ir
