// A function runs one gang. At a barrier it leaves what it still needs in the gang's frame and
// returns the barrier's number, to be called again once the group's other gangs have got as far.
#include "kernel/compiled/c_source.hpp"

#include "kernel/compiled/blocks.hpp"
#include "kernel/compiled/c_definitions.hpp"
#include "kernel/source_printer.hpp"

#include <map>

namespace quern::kernel::ir {
namespace {

/// Which values follow cheaply from the arguments and the gang's position alone.
std::vector<bool> positional_values(const Program& program) {
    std::vector<bool> found(program.code.size());
    for (Id id = 0; id < program.size(); ++id) {
        const auto& [opcode, type, operands, immediate, name, place] = program[id];
        const bool divides = (opcode == QUERN_OP_DIVIDE || opcode == QUERN_OP_REMAINDER) &&
                             program[operands[1]].opcode != QUERN_OP_CONSTANT;
        found[id] = (opcode == QUERN_OP_PARAMETER || is_pure(opcode)) && type.lanes == 1 &&
                    !type.is_float() && !divides &&
                    std::ranges::all_of(operands, [&](Id operand) { return found[operand]; });
    }
    return found;
}

/// For each barrier, the values, variables and counters that are needed after it. What is
/// `positional` is computed again there, and so needs its operands.
std::map<Id, std::set<Id>> live_at_barriers(const Program& program, const Blocks& blocks,
                                            const std::vector<bool>& positional) {
    std::vector<Id> needed_until(program.code.size());
    std::map<Id, std::set<Id>> live;
    for (Id id = 0; id < program.size(); ++id) {
        if (program[id].opcode == QUERN_OP_BARRIER) live[id];
        if (program[id].opcode == QUERN_OP_FOR) needed_until[id] = blocks.end_of(id);
        for (const auto used : program[id].operands)
            for (auto at = id; at > used; at = blocks.around(at))
                needed_until[used] = std::max(needed_until[used],
                                              is_loop(program[at].opcode) ? blocks.end_of(at) : id);
    }
    for (auto& [barrier, values] : live)
        for (Id id = barrier; id-- > 0;) {
            if (needed_until[id] > barrier && program[id].opcode > QUERN_OP_ARRAY)
                values.insert(id);
            if (!positional[id] || !values.contains(id)) continue;
            for (const auto operand : program[id].operands)
                if (program[operand].opcode > QUERN_OP_ARRAY) values.insert(operand);
        }
    return live;
}

class CPrinter final : public SourcePrinter {
public:
    CPrinter(const GangProgram& gangs, InstructionSet set, CCaller caller)
        : SourcePrinter(gangs.program), gang_(gangs.gang), blocks_(gangs.program),
          positional_(positional_values(gangs.program)),
          live_(live_at_barriers(gangs.program, blocks_, positional_)),
          definitions_({set, gangs.program.fast_math, gangs.index_lane, caller == CCaller::engine},
                       [this](Type lane) { return SourcePrinter::type_name(lane); }) {
        find_streams(set != InstructionSet::generic && caller == CCaller::engine);
        if (live_.empty()) return;
        open("switch (barrier)");
        for (const auto& [barrier, values] : live_) {
            line(message("case {}: goto barrier{};", barrier + 1, barrier + 1));
            kept_.insert(values.begin(), values.end());
        }
        close();
    }

    /// After `print`.
    GangInterface interface() const {
        GangInterface taken;
        for (const auto id : parameters()) taken.parameters.push_back({id, type_of(id), text(id)});
        for (auto& each : taken.parameters) each.may_stream = streamed_.contains(each.id);
        for (const auto id : outside_)
            taken.arrays.push_back(
                (program()[id].opcode == QUERN_OP_SHARED ? "workspace->" : "frame->") + text(id));
        for (const auto& [barrier, values] : live_) taken.barriers.push_back(barrier + 1);
        return taken;
    }

private:
    std::uint64_t frame_count() const { return live_.empty() ? 1 : program().threads() / gang_; }
    bool changes(Id id) const {
        return program()[id].opcode == QUERN_OP_VARIABLE || program()[id].opcode == QUERN_OP_FOR;
    }

    std::string array_declaration(Id id) const {
        return message("_Alignas(64) {} {}[{}];", type_name(program()[id].type), text(id),
                       program()[id].immediate);
    }

    std::string type_of(Id id) const {
        const auto& [opcode, type, operands, immediate, name, place] = program()[id];
        const bool is_read = opcode == QUERN_OP_BUFFER && immediate == QUERN_ACCESS_READ;
        return message("{}{}{}", is_read ? "const " : "", type_name(type),
                       is_memory(opcode) ? "*" : "");
    }

    std::string declaration(Id id) const {
        return message("{} {}{}", type_of(id), is_memory(program()[id].opcode) ? "restrict " : "",
                       text(id));
    }

    std::string prelude() override {
        std::string frame;
        std::string shared;
        for (const auto id : outside_)
            (program()[id].opcode == QUERN_OP_SHARED ? shared : frame) +=
                message("    {}\n", array_declaration(id));
        for (const auto id : kept_)
            if (!positional_[id]) frame += message("    {};\n", declaration(id));
        // gcc would put off each sum until it is used, and spill its terms meanwhile. Before
        // version 12, this pragma also undid other options.
        const char* keep_order =
            "#if __GNUC__ >= 12\n#pragma GCC optimize(\"no-tree-ter\")\n#endif\n";
        return message(R"({}typedef _Bool bool;
enum { false, true };
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef long index_t;
#define INLINE static inline __attribute__((always_inline))
#ifndef __has_builtin
#define __has_builtin(name) 0
#endif

{}
typedef struct {
{}    int barrier;
} Frame;
typedef struct {
{}    Frame frames[{}];
} Workspace;
)",
                       is_crowded_ ? keep_order : "", definitions_.text(), frame, shared,
                       frame_count());
    }

    std::string signature() override {
        std::vector<std::string> declared;
        for (const auto& ids : {parameters(), outside_})
            for (const auto id : ids) {
                declared.push_back(declaration(id));
                if (streamed_.contains(id))
                    declared.push_back(message("bool {}_is_vast", text(id)));
            }
        declared.emplace_back("Frame* restrict frame, int barrier");
        declared.emplace_back("const index_t* groups, const index_t* group, const index_t* local");
        return message("// {} of the group's {} threads.\nINLINE int run_gang(\n    {})", gang_,
                       program().threads(), join(declared, ",\n    "));
    }

    /// Small arrays are on the stack, from where the compiler can move them to registers.
    void declare_memory(Id id) override {
        constexpr std::uint64_t most_stack_bytes = 8U << 10U;
        const auto& memory = program()[id];
        if (memory.opcode == QUERN_OP_BUFFER) return;
        const auto bytes =
            std::max<std::uint64_t>(memory.immediate * memory.type.scalar.size(), 64);
        if (memory.opcode == QUERN_OP_SHARED || !live_.empty() ||
            stack_bytes_ + bytes > most_stack_bytes)
            return outside_.push_back(id);
        stack_bytes_ += bytes;
        line(array_declaration(id));
    }

    std::string type_name(Type type) const override { return definitions_.type(type); }
    std::string_view unroll_pragma() const override { return "GCC unroll"; }

    std::string special_literal(Type type, bool is_infinite) const override {
        return message(is_infinite ? "__builtin_inf{}()" : "__builtin_nan{}(\"\")",
                       type.bits() == 32 ? "f" : "");
    }

    std::string literal(const Instruction& constant) const override {
        auto digits = SourcePrinter::literal(constant);
        return constant.type.lanes == 1 ? digits : call("splat", constant.type, digits);
    }

    std::string call(std::string_view name, Type on, const std::string& arguments) const {
        return message("{}({})", definitions_.function(name, on), arguments);
    }

    bool is_in_loop(Id id) const {
        for (auto block = blocks_.around(id); block != Blocks::none; block = blocks_.around(block))
            if (is_loop(program()[block].opcode)) return true;
        return false;
    }

    /// Whether later gangs or turns are likely to go on through a buffer from where this access
    /// ends.
    bool is_stream(Id id) const {
        const auto& [opcode, type, operands, immediate, name, place] = program()[id];
        if (name != "load" && is_in_loop(id)) return false;
        return gang_ > 1 && program()[operands[0]].opcode == QUERN_OP_BUFFER &&
               (name == "load" || name == "store" || name.ends_with("_strided"));
    }

    /// Whether a store may bypass the caches, and so spare reading what it overwrites.
    bool may_stream(Id id) const {
        const auto& [opcode, type, operands, immediate, name, place] = program()[id];
        return name == "store" && is_stream(id) && type.lanes * type.scalar.size() >= 16 &&
               program()[operands[0]].immediate == QUERN_ACCESS_WRITE;
    }

    void find_streams(bool can_bypass_caches) {
        std::set<Id> read;
        int updated_in_loops = 0;
        for (Id id = 0; id < program().size(); ++id) {
            const auto& each = program()[id];
            if (each.opcode == QUERN_OP_LOAD && is_stream(id)) {
                read.insert(each.operands[0]);
                if (is_in_loop(id) &&
                    program()[each.operands[0]].immediate == QUERN_ACCESS_READ_WRITE)
                    ++updated_in_loops;
            }
            if (each.opcode == QUERN_OP_STORE && can_bypass_caches && may_stream(id))
                streamed_.insert(each.operands[0]);
        }
        // With more, the processor's own prefetching has all the requests that it can hold.
        is_crowded_ = updated_in_loops > 8;
        fetches_ahead_ = read.size() <= 3 && !is_crowded_;
    }

    /// A call on memory, at one index or at a vector of them.
    std::string access(std::string_view name, Id id) const {
        const auto& operands = program()[id].operands;
        auto arguments = message(program()[operands[1]].type.lanes == 1 ? "&{}[{}]" : "{}, {}",
                                 operand(id, 0), operand(id, 1));
        if (streamed_.contains(operands[0]) && may_stream(id))
            return call(
                "store_streaming", program()[id].type,
                message("{}, {}, {}_is_vast", arguments, text(operands[2]), text(operands[0])));
        if (fetches_ahead_ && is_stream(id))
            arguments = call("fetching_ahead", program()[id].type.lane(), arguments);
        for (const auto other : std::span(operands).subspan(2)) arguments += ", " + text(other);
        return call(name, program()[id].type, arguments);
    }

    /// Whether an integer of 64 bits is known to have its upper 32 clear.
    bool is_half(Id id) const {
        const auto& [opcode, type, operands, immediate, name, place] = program()[id];
        if (type.scalar != u64) return false;
        if (opcode == QUERN_OP_AND) return is_half(operands[0]) || is_half(operands[1]);
        if (opcode == QUERN_OP_CAST) return program()[operands[0]].type.scalar == u32;
        return opcode == QUERN_OP_CONSTANT && immediate >> 32U == 0;
    }

    /// gcc goes lane by lane unless narrow integers double or halve their size in each step.
    std::string converted(const std::string& value, Type from, Type to) const {
        const auto is_far = [](Type narrow, Type wide) {
            return narrow.bits() < 32 && (wide.is_float() || wide.bits() > 2 * narrow.bits());
        };
        const int bits = is_far(from, to)    ? 2 * from.bits()
                         : !is_far(to, from) ? 0
                         : from.is_float()   ? 32
                                             : from.bits() / 2;
        const auto next =
            bits > 0 ? to.with({QUERN_CODE_INT, static_cast<std::uint8_t>(bits)}) : to;
        const auto text = message("__builtin_convertvector({}, {})", value, type_name(next));
        return bits > 0 ? converted(text, next, to) : text;
    }

    /// gcc finds no minimum or maximum in a mask's bits, and takes seconds over a network of them.
    std::string selection(Id id) {
        const auto& operands = program()[id].operands;
        const auto type = program()[id].type;
        const auto& test = program()[operands[0]];
        if (test.opcode == QUERN_OP_LESS && (type.is_float() || type.scalar == i32)) {
            const auto both = message("{}, {}", operand(id, 1), operand(id, 2));
            if (test.operands == std::vector{operands[1], operands[2]})
                return call("lesser", type, both);
            if (test.operands == std::vector{operands[2], operands[1]})
                return call("greater", type, both);
        }
        return call("select", type, operand_list(id));
    }

    std::string vector_expression(Id id) {
        const auto& [opcode, type, operands, immediate, name, place] = program()[id];
        switch (opcode) {
        case QUERN_OP_PACK:
            if (std::ranges::count(operands, operands[0]) == type.lanes)
                return call("splat", type, operand(id, 0));
            return message("({}){{}}", type_name(type), operand_list(id));
        case QUERN_OP_LOAD: return access(name, id);
        case QUERN_OP_MULTIPLY:
            if (!is_half(operands[0]) || !is_half(operands[1])) break;
            return call("multiply_halves", type, operand_list(id));
        case QUERN_OP_SELECT: return selection(id);
        case QUERN_OP_CAST: return converted(operand(id, 0), program()[operands[0]].type, type);
        case QUERN_OP_BITCAST: return message("({}){}", type_name(type), term(operands[0]));
        case QUERN_OP_DIVIDE:
        case QUERN_OP_REMAINDER:
            // The compiler multiplies where it knows the divisor.
            if (type.is_float() || program()[operands[1]].opcode == QUERN_OP_CONSTANT) break;
            return call(opcode == QUERN_OP_DIVIDE ? "divide" : "modulo", type, operand_list(id));
        default: break;
        }
        return SourcePrinter::expression(id);
    }

    std::string expression(Id id) override {
        const auto& [opcode, type, operands, immediate, name, place] = program()[id];
        const auto first = operands.empty() ? type : program()[operands[0]].type;
        switch (opcode) {
        case QUERN_OP_LOCAL_ID: return message("local[{}]", immediate);
        case QUERN_OP_GROUP_ID: return message("group[{}]", immediate);
        case QUERN_OP_GROUP_COUNT: return message("groups[{}]", immediate);
        case QUERN_OP_LANE: return message("{}[{}]", term(operands[0]), immediate);
        case QUERN_OP_MULTIPLY:
            if (!type.is_float() || !program().rounds_products) break;
            return call("rounded", type, SourcePrinter::expression(id));
        case QUERN_OP_MATH: return call(name, first, operand_list(id));
        case QUERN_OP_FROM_HALF: return call("from_half", type, operand(id, 0));
        case QUERN_OP_TO_HALF: return call("to_half", first, operand(id, 0));
        case QUERN_OP_POPCOUNT: return call("popcount", type, operand(id, 0));
        case QUERN_OP_LEADING_ZEROS: return call("leading_zeros", type, operand(id, 0));
        case QUERN_OP_ATOMIC:
            return access(c_atomic_name(immediate, program()[operands[0]].opcode == QUERN_OP_SHARED,
                                        program()[operands[1]].type.lanes < type.lanes),
                          id);
        case QUERN_OP_BITCAST:
            if (type.lanes > 1 || type.is_float() == first.is_float()) break;
            return message("((union { {} from; {} to; }){{}}).to", type_name(first),
                           type_name(type), operand(id, 0));
        default: break;
        }
        return type.lanes > 1 ? vector_expression(id) : SourcePrinter::expression(id);
    }

    void define(Id id, const std::string& value) override {
        if (!kept_.contains(id)) return SourcePrinter::define(id, value);
        const auto& source = restored_[id] = positional_[id] ? value : "frame->" + text(id);
        line(
            message("{} = {};", declaration(id), positional_[id] ? value : source + " = " + value));
    }

    void statement(Id id) override {
        const auto& [opcode, type, operands, immediate, name, place] = program()[id];
        if (opcode == QUERN_OP_STORE && type.lanes > 1) return line(access(name, id) + ';');
        if (opcode == QUERN_OP_IF && immediate == 1)
            return open(message("if (__builtin_expect({}, true))", operand(id, 0)));
        if (opcode != QUERN_OP_BARRIER) return SourcePrinter::statement(id);
        for (const auto kept : live_.at(id))
            if (changes(kept)) line(message("frame->{} = {};", text(kept), text(kept)));
        line(message("return {};", id + 1));
        line(message("barrier{}:;", id + 1));
        for (const auto kept : live_.at(id))
            if (changes(kept))
                line(message("{} = frame->{};", text(kept), text(kept)));
            else if (restored_.contains(kept))
                line(message("{} = {};", text(kept), restored_[kept]));
    }

    int gang_;
    Blocks blocks_;
    std::vector<bool> positional_;
    std::map<Id, std::set<Id>> live_;
    /// All that any barrier keeps.
    std::set<Id> kept_;
    /// What each of those that has a name and never changes is set to after a barrier.
    std::map<Id, std::string> restored_;
    /// The arrays that are in the workspace.
    std::vector<Id> outside_;
    /// The buffers that have a store which may stream.
    std::set<Id> streamed_;
    /// Whether loops update so many places at once that registers are short, also for the addresses
    /// of prefetches.
    bool is_crowded_ = false;
    bool fetches_ahead_ = true;
    std::uint64_t stack_bytes_ = 0;
    mutable CDefinitions definitions_;
};

} // namespace

std::string c_source(const GangProgram& gangs, InstructionSet set, CCaller caller) {
    CPrinter printer(gangs, set, caller);
    auto source = printer.print();
    source.insert(source.rfind('}'), "    return -1;\n");
    return source + c_entry(gangs, printer.interface(), caller);
}

std::string c_dialect_source(const Program& lowered) {
    return c_source(vectorise(lowered, c_dialect_register_bytes), InstructionSet::generic,
                    CCaller::backend);
}

} // namespace quern::kernel::ir
