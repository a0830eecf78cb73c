#include "kernel/compiled/vectorise.hpp"

#include "kernel/compiled/gang_memory.hpp"

namespace quern::kernel::ir {
namespace {

bool uses_subgroups(const Program& program) {
    return std::ranges::any_of(program.code, [](const Instruction& each) {
        return each.opcode == QUERN_OP_SHUFFLE || each.opcode == QUERN_OP_BALLOT;
    });
}

/// A gang is whole, so its size divides the group's.
int widest_gang(const Program& program, int lanes) {
    return std::min(lanes, 1 << std::countr_zero(program.group_size[0]));
}

/// Whether an instruction's only 64-bit values are indices that it does not need lane by lane, or
/// only to narrow them. Indices have 64 bits in a vast launch.
bool spares_long_indices(const Program& program, const Divergence& divergence, Id id) {
    const auto& [opcode, type, operands, immediate, name, place] = program[id];
    const auto is_spared = [&](Id each) {
        return program[each].type.is_index() ? divergence.spread(each) != Spread::varying
                                             : program[each].type.bits() < 64;
    };
    if (!is_spared(id) || !std::ranges::all_of(operands, is_spared)) return false;
    if (opcode == QUERN_OP_LOAD || opcode == QUERN_OP_STORE)
        return (program[operands[0]].opcode == QUERN_OP_ARRAY
                    ? divergence.spread(operands[1]) == Spread::uniform
                    : divergence.has_unit_stride(operands[1])) &&
               program[opcode == QUERN_OP_LOAD ? id : operands[2]].type.lanes == 1;
    return opcode == QUERN_OP_ATOMIC || opcode == QUERN_OP_CAST ||
           (is_pure(opcode) && type.is_index());
}

GangShape shape_for(const Program& program, const Blocks& blocks, int register_bytes) {
    const auto has = [&](const auto& test) { return std::ranges::any_of(program.code, test); };
    GangShape shape{.register_bytes = register_bytes, .mask_lane = i32};
    shape.index_lane = has([](auto& each) { return each.type.scalar == index_dtype; }) ? i64 : i32;
    if (has([](auto& each) {
            return each.type.lanes > 1 && each.opcode != QUERN_OP_LOAD &&
                   each.opcode != QUERN_OP_PACK;
        }))
        return shape;

    const bool is_subgroup = uses_subgroups(program);
    shape.gang = is_subgroup ? static_cast<int>(program.subgroup_size)
                             : widest_gang(program, register_bytes / 4);
    // Compilers do badly with vectors that are wider than a register, so 64-bit lanes halve it.
    const Divergence divergence(program, blocks, shape.gang);
    for (Id id = 0; id < program.size(); ++id) {
        const auto& [opcode, type, operands, immediate, name, place] = program[id];
        const auto differs = [&](Id each) { return divergence.spread(each) != Spread::uniform; };
        const auto is_long = [&](Id each) { return program[each].type.bits() == 64; };
        if ((differs(id) || std::ranges::any_of(operands, differs)) &&
            (is_long(id) || std::ranges::any_of(operands, is_long)) &&
            !spares_long_indices(program, divergence, id))
            shape.mask_lane = i64;
    }
    shape.lanes = std::min(shape.gang, register_bytes / static_cast<int>(shape.mask_lane.size()));
    if (!is_subgroup) shape.gang = shape.lanes;
    return shape;
}

/// Turns branches and loops in which a gang's threads part ways into masks.
class Vectoriser {
public:
    Vectoriser(const Program& source, const Blocks& blocks, const GangShape& shape)
        : source_(source), blocks_(blocks), shape_(shape), divergence_(source, blocks, shape.gang),
          out_(source, false), values_(source, divergence_, shape, out_),
          memory_(source, shape, values_, out_) {}

    Program run() {
        translate(0, source_.size(), {});
        return without_dead_code(out_.program());
    }

private:
    using Value = GangValues::Value;

    /// The threads that are at a place in the program. There is always at least one.
    struct Threads {
        /// Empty for the whole gang.
        Registers mask;
        /// Where the innermost loop diverges, the variables that hold the mask of those still in
        /// it.
        Registers looping;
        /// How many blocks around have been copied for the whole gang.
        int copies = 0;
    };

    template <class Body> void when(Id condition, const Body& body) {
        out_.add(QUERN_OP_IF, {}, {condition});
        body();
        out_.add(QUERN_OP_END);
    }
    Id is_any(const Registers& mask) {
        const auto bits = values_.bits(mask);
        return out_.apply(QUERN_OP_NOT_EQUAL, bits, out_.integer({u32}, 0));
    }
    void break_unless(Id condition) {
        when(out_.add(QUERN_OP_NOT, {boolean}, {condition}), [&] { out_.add(QUERN_OP_BREAK); });
    }
    Registers each(quern_opcode opcode, Registers registers) {
        for (auto& id : registers) id = out_.add(opcode, out_.type(id), {id});
        return registers;
    }
    void assign(const Registers& variables, const Registers& values) {
        for (std::size_t part = 0; part < variables.size(); ++part)
            out_.add(
                QUERN_OP_SET, {},
                {variables[part], values_.cast(values[part], out_.type(variables[part]).scalar)});
    }
    Registers among(const Threads& threads, const Registers& mask) {
        return threads.mask.empty() ? mask : values_.combine(QUERN_OP_AND, mask, threads.mask);
    }
    /// A value in the form that `like` has: as registers, or as its base alone.
    Registers held_as(Id like, Id value) {
        return values_.is_vector(like) ? values_.registers(value) : Registers{values_[value].base};
    }
    Value read(Id like, const Registers& variables) {
        const auto held = each(QUERN_OP_GET, variables);
        return values_.is_vector(like) ? Value{.registers = held} : Value{held[0]};
    }

    void translate(Id first, Id last, Threads threads) {
        int guards = 0;
        for (Id id = first; id < last; ++id) {
            const auto opcode = source_[id].opcode;
            if (opcode == QUERN_OP_BREAK) {
                leave_loop(threads);
                break;
            }
            if (!opens_block(opcode)) {
                translate_simple(id, threads.mask);
                continue;
            }
            const auto block = std::exchange(id, blocks_.end_of(id));
            if (is_loop(opcode)) {
                loop(block, threads);
                continue;
            }
            branch(block, threads);
            if (threads.looping.empty() || !divergence_.has_break(block) || id + 1 == last)
                continue;
            // Some threads may have left. If all of the loop's had, it would have ended.
            const auto left = each(QUERN_OP_GET, threads.looping);
            const bool is_loop_body = is_loop(source_[blocks_.around(block)].opcode);
            threads.mask = is_loop_body ? left : among(threads, left);
            if (is_loop_body) continue;
            out_.add(QUERN_OP_IF, {}, {is_any(threads.mask)});
            ++guards;
        }
        for (; guards > 0; --guards) out_.add(QUERN_OP_END);
    }

    void translate_simple(Id id, const Registers& mask) {
        const auto& [opcode, type, operands, immediate, name, place] = source_[id];
        switch (opcode) {
        case QUERN_OP_BUFFER:
        case QUERN_OP_SHARED:
        case QUERN_OP_ARRAY: return memory_.declare(id);
        case QUERN_OP_LOAD: return memory_.load(id, mask);
        case QUERN_OP_STORE: return memory_.store(id, mask);
        case QUERN_OP_ATOMIC: return memory_.atomic(id, mask);
        case QUERN_OP_SET: return set(id, mask);
        case QUERN_OP_VARIABLE:
            values_[id].registers = each(opcode, held_as(id, operands[0]));
            return;
        case QUERN_OP_GET: values_[id] = read(id, values_[operands[0]].registers); return;
        case QUERN_OP_BALLOT:
            values_[id] = {shape_.gang == 1 ? values_.cast(values_[operands[0]].base, u32)
                                            : values_.bits(values_.registers(operands[0]))};
            return;
        case QUERN_OP_BARRIER:
            if (std::cmp_greater(source_.threads(), shape_.gang)) out_.add(opcode);
            return;
        default: return values_.compute(id);
        }
    }

    void set(Id id, const Registers& mask) {
        const auto& operands = source_[id].operands;
        const auto& variables = values_[operands[0]].registers;
        auto next = held_as(operands[0], operands[1]);
        if (!mask.empty() && divergence_.is_partial(id))
            for (std::size_t part = 0; const auto old : each(QUERN_OP_GET, variables)) {
                next[part] = values_.select(mask[part], next[part], old);
                ++part;
            }
        assign(variables, next);
    }

    /// Whether a block should have a second copy, for when the whole gang takes it. A barrier has
    /// none, so that all gangs wait at one place.
    bool is_worth_copying(Id block, const Threads& threads) const {
        constexpr int most_copies = 3;
        const auto holds = [&](quern_opcode opcode) {
            return std::any_of(&source_[block], &source_[blocks_.end_of(block)],
                               [&](const auto& inside) { return inside.opcode == opcode; });
        };
        return threads.mask.empty() && threads.copies < most_copies && !holds(QUERN_OP_BARRIER) &&
               std::ranges::any_of(
                   std::array{QUERN_OP_LOAD, QUERN_OP_STORE, QUERN_OP_FOR, QUERN_OP_LOOP}, holds);
    }

    void branch(Id block, const Threads& threads) {
        const auto condition = source_[block].operands[0];
        const auto middle = blocks_.middle_of(block);
        const auto end = blocks_.end_of(block);
        const auto arm = [&](bool truth, const Threads& those) {
            translate((truth ? block : middle) + 1, truth ? middle : end, those);
        };
        if (!values_.is_vector(condition))
            return when(values_[condition].base, [&] {
                arm(true, threads);
                if (middle < end) out_.add(QUERN_OP_ELSE);
                arm(false, threads);
            });

        if (end == block + 2 && source_[block + 1].opcode == QUERN_OP_BREAK)
            return leave_loop({among(threads, values_.registers(condition)), threads.looping});

        std::vector<bool> truths{true};
        if (middle < end) truths.push_back(false);
        const bool is_copied = is_worth_copying(block, threads);
        for (const bool truth : is_copied ? truths : std::vector<bool>()) {
            out_.add(QUERN_OP_IF, {}, {values_.is_everywhere(condition, truth)},
                     truths.size() == 1 ? 1 : 0);
            arm(truth, {.copies = threads.copies + 1});
            out_.add(QUERN_OP_ELSE);
        }
        for (const bool truth : truths) {
            const auto votes = values_.registers(condition);
            const auto mask = among(threads, truth ? votes : each(QUERN_OP_NOT, votes));
            const auto is_taken =
                threads.mask.empty()
                    ? out_.add(QUERN_OP_NOT, {boolean}, {values_.is_everywhere(condition, !truth)})
                    : is_any(mask);
            when(is_taken, [&] { arm(truth, {mask, threads.looping}); });
        }
        for (std::size_t open = is_copied ? truths.size() : 0; open > 0; --open)
            out_.add(QUERN_OP_END);
    }

    void leave_loop(const Threads& threads) {
        if (threads.looping.empty()) return static_cast<void>(out_.add(QUERN_OP_BREAK));
        keep_looping(threads.looping, each(QUERN_OP_NOT, threads.mask));
    }

    /// Leaves only the threads of `mask` in a loop, and ends it if there are none.
    void keep_looping(const Registers& looping, const Registers& mask) {
        const auto left = values_.combine(QUERN_OP_AND, each(QUERN_OP_GET, looping), mask);
        assign(looping, left);
        break_unless(is_any(left));
    }

    void loop(Id block, const Threads& threads) {
        if (divergence_.diverges(block)) return divergent_loop(block, threads);
        auto head = source_[block];
        head.type = GangValues::scalar_type(head.type);
        for (auto& operand : head.operands) operand = values_[operand].base;
        values_[block] = {out_.add(std::move(head))};
        translate(block + 1, blocks_.end_of(block), {threads.mask, {}, threads.copies});
        out_.add(QUERN_OP_END);
    }

    void divergent_loop(Id block, const Threads& threads) {
        const auto& bounds = source_[block].operands;
        const bool counts = !bounds.empty();
        const auto counter =
            counts ? each(QUERN_OP_VARIABLE, held_as(block, bounds[0])) : Registers();
        const auto begin_turn = [&] {
            out_.add(QUERN_OP_LOOP);
            if (!counts) return;
            values_[block] = read(block, counter);
            if (!values_.is_vector(block)) values_[block].stride = values_[bounds[0]].stride;
        };
        const auto finish_turn = [&](const Threads& those) {
            translate(block + 1, blocks_.end_of(block), those);
            if (counts) {
                const auto now = held_as(block, block);
                assign(counter, values_.combine(QUERN_OP_ADD, now, held_as(block, bounds[2])));
            }
            out_.add(QUERN_OP_END);
        };
        if (!divergence_.has_break(block) && is_worth_copying(block, threads)) {
            begin_turn();
            break_unless(
                values_.compares_everywhere(QUERN_OP_LESS, values_[block], values_[bounds[1]]));
            finish_turn({.copies = threads.copies + 1});
        }
        const auto everyone = values_.registers({out_.integer({boolean}, 1)}, {boolean});
        const auto looping = each(QUERN_OP_VARIABLE, among(threads, everyone));
        begin_turn();
        if (counts) {
            const auto& [now, end] = std::tie(values_[block], values_[bounds[1]]);
            if (now.is_uniform() && end.is_uniform())
                break_unless(out_.apply(QUERN_OP_LESS, now.base, end.base));
            else
                keep_looping(looping, values_.compare(QUERN_OP_LESS, now, end));
        }
        finish_turn({each(QUERN_OP_GET, looping), looping});
    }

    const Program& source_;
    const Blocks& blocks_;
    GangShape shape_;
    Divergence divergence_;
    Builder out_;
    GangValues values_;
    GangMemory memory_;
};

} // namespace

bool prefers_lines(const Program& traced, int register_bytes) {
    if (traced.group_size[0] % 2 != 0) return true;
    // The vector instructions that one thread's arithmetic takes, either way.
    double as_lines = 0;
    double in_gang = 0;
    for (const auto& [opcode, type, operands, immediate, name, place] : traced.code) {
        if (opcode < QUERN_OP_NEGATE || opcode > QUERN_OP_TO_HALF) continue;
        const auto on = traced[operands.back()].type;
        if (on.lanes == 1 && !on.is_float()) continue;
        const int fit = register_bytes / (on.bits() == 64 ? 8 : 4);
        const bool stays_whole =
            type.is_float() && (opcode <= QUERN_OP_DIVIDE || opcode == QUERN_OP_MATH);
        as_lines += stays_whole ? std::max(on.lanes / fit, 1) : on.lanes;
        in_gang += static_cast<double>(on.lanes) / widest_gang(traced, fit);
    }
    // A gang also has to take the lines apart, and needs more registers.
    return as_lines < 1.5 * in_gang && !uses_subgroups(traced);
}

GangProgram vectorise(const Program& lowered, int register_bytes) {
    const Blocks blocks(lowered);
    const auto shape = shape_for(lowered, blocks, register_bytes);
    return {Vectoriser(lowered, blocks, shape).run(), shape.gang, shape.index_lane};
}

} // namespace quern::kernel::ir
