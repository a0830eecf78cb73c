#include "kernel/interpreter/listing.hpp"

namespace quern::kernel::interpreter {
namespace {

std::string mnemonic(const ir::Instruction& instruction) {
    static constexpr std::array declarations{"constant", "parameter", "buffer",     "shared",
                                             "array",    "local_id",  "group_id",   "group_count",
                                             "variable", "get",       "set",        "load",
                                             "store",    "atomic",    "check_index"};
    static constexpr std::array arithmetic{
        "negate",   "add",           "subtract", "multiply",  "divide",     "remainder",
        "not",      "and",           "or",       "xor",       "shift_left", "shift_right",
        "popcount", "leading_zeros", "equal",    "not_equal", "less",       "less_equal",
        "select",   "math",          "cast",     "bitcast"};
    static constexpr std::array flow{"if", "else", "for", "loop", "break", "end"};
    static constexpr std::array together{"barrier", "shuffle", "ballot"};
    static constexpr std::array atomics{"add", "min", "max",      "and",
                                        "or",  "xor", "exchange", "compare_exchange"};
    const auto opcode = instruction.opcode;
    if (opcode == QUERN_OP_MATH) return instruction.name;
    if (opcode == QUERN_OP_ATOMIC) return message("atomic_{}", atomics.at(instruction.immediate));
    if (opcode >= QUERN_OP_BARRIER) return together.at(opcode - QUERN_OP_BARRIER);
    if (opcode >= QUERN_OP_IF) return flow.at(opcode - QUERN_OP_IF);
    if (opcode >= QUERN_OP_NEGATE) return arithmetic.at(opcode - QUERN_OP_NEGATE);
    return declarations.at(opcode);
}

std::string reference_to(const ir::Program& program, ir::Id id) {
    const auto& value = program[id];
    if (value.opcode == QUERN_OP_CONSTANT) {
        if (value.type.scalar == f32) return to_text(static_cast<float>(ir::real_of(value)));
        if (value.type.scalar == f64) return to_text(ir::real_of(value));
        return value.type.is_signed() ? to_text(static_cast<std::int64_t>(value.immediate))
                                      : to_text(value.immediate);
    }
    const bool is_argument = value.opcode == QUERN_OP_PARAMETER || value.opcode == QUERN_OP_BUFFER;
    return is_argument && !value.name.empty() ? value.name : message("%{}", id);
}

bool is_statement(quern_opcode opcode) {
    return opcode == QUERN_OP_SET || opcode == QUERN_OP_STORE || opcode == QUERN_OP_CHECK_INDEX ||
           (opcode >= QUERN_OP_IF && opcode <= QUERN_OP_BARRIER && opcode != QUERN_OP_FOR);
}

std::string line_of(const ir::Program& program, ir::Id id) {
    const auto& [opcode, type, operands, immediate, name, place] = program[id];
    auto line = mnemonic(program[id]);
    if (!is_statement(opcode)) line = message("{} = {} {}", reference_to(program, id), line, type);
    std::vector<std::string> details;
    details.reserve(operands.size() + 1);
    for (const auto operand : operands) details.push_back(reference_to(program, operand));
    if (opcode == QUERN_OP_BUFFER)
        details.emplace_back(std::array{"in", "out", "in and out"}.at(immediate - 1));
    if (opcode == QUERN_OP_SHARED || opcode == QUERN_OP_ARRAY)
        details.push_back(message("[{}]", immediate));
    if (opcode >= QUERN_OP_LOCAL_ID && opcode <= QUERN_OP_GROUP_COUNT)
        details.push_back(message("axis {}", immediate));
    if (opcode == QUERN_OP_CHECK_INDEX && ir::is_memory(program[operands[0]].opcode))
        details.push_back(message("line of {}", immediate));
    if (!details.empty()) line += ' ' + join(details);
    return place.file ? message("{}  # {}", line, place) : line;
}

} // namespace

std::string listing(const ir::Program& program) {
    auto text = message("kernel {}: groups of {}, subgroups of {}\n", program.name,
                        join(program.group_size, " x "), program.subgroup_size);
    std::size_t depth = 1;
    for (ir::Id id = 0; id < program.size(); ++id) {
        const auto opcode = program[id].opcode;
        if (opcode == QUERN_OP_CONSTANT) continue;
        if (opcode == QUERN_OP_ELSE || opcode == QUERN_OP_END) --depth;
        text.append(2 * depth, ' ').append(line_of(program, id)).push_back('\n');
        if (opcode == QUERN_OP_ELSE || ir::opens_block(opcode)) ++depth;
    }
    return text;
}

} // namespace quern::kernel::interpreter
