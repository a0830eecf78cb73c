#include "kernel/interpreter/plan.hpp"

#include <cmath>

namespace quern::kernel::interpreter {
namespace {

bool repeats(quern_opcode opcode) { return opcode == QUERN_OP_FOR || opcode == QUERN_OP_LOOP; }

bool is_set_once(quern_opcode opcode) {
    return opcode == QUERN_OP_CONSTANT || opcode == QUERN_OP_PARAMETER || opcode == QUERN_OP_BUFFER;
}

/// When each value is needed, and what is written meanwhile.
struct Lifetimes {
    explicit Lifetimes(const ir::Program& program)
        : last_use(program.code.size()), uses(program.code.size()), writes(program.code.size()) {
        std::vector<Id> end_of(program.code.size());
        std::vector<Id> open;
        for (Id id = 0; id < program.size(); ++id) {
            if (ir::opens_block(program[id].opcode)) open.push_back(id);
            if (program[id].opcode != QUERN_OP_END) continue;
            end_of[open.back()] = id;
            open.pop_back();
        }
        std::vector<Id> loops;
        for (Id id = 0; id < program.size(); ++id) {
            const auto& instruction = program[id];
            const auto opcode = instruction.opcode;
            if (repeats(opcode)) loops.push_back(id);
            last_use[id] = repeats(opcode) ? end_of[id] : id;
            for (const auto operand : instruction.operands) {
                // What a loop takes from outside is needed until its last turn.
                const auto loop = std::ranges::upper_bound(loops, operand);
                last_use[operand] =
                    std::max(last_use[operand], loop == loops.end() ? id : end_of[*loop]);
                ++uses[operand];
            }
            if (opcode == QUERN_OP_SET || opcode == QUERN_OP_STORE || opcode == QUERN_OP_ATOMIC)
                writes[instruction.operands[0]].push_back(id);
            if (opcode == QUERN_OP_BARRIER) barriers.push_back(id);
            if (!loops.empty() && end_of[loops.back()] == id) loops.pop_back();
        }
    }

    /// Whether the source of this GET or LOAD stays as it is until the result's last use.
    bool source_lasts(const ir::Instruction& read, Id id) const {
        const auto has_one_between = [&](const std::vector<Id>& places) {
            const auto next = std::ranges::upper_bound(places, id);
            return next != places.end() && *next < last_use[id];
        };
        const auto& written = writes[read.operands[0]];
        // After a barrier, the last use itself may overwrite what another thread has read.
        return written.empty() || !(has_one_between(written) ||
                                    (read.opcode == QUERN_OP_LOAD && has_one_between(barriers)));
    }

    std::vector<Id> last_use;
    std::vector<int> uses;
    std::vector<std::vector<Id>> writes;
    std::vector<Id> barriers;
};

Step step_for(const ir::Program& program, Id id, std::uint32_t vector_lanes) {
    const auto& [opcode, type, operands, immediate, name, place] = program[id];
    Step step{opcode, id, {}, operands.size(), immediate, type};
    if (operands.empty()) return step;
    step.operands.fill(operands[0]);
    std::ranges::copy(operands, step.operands.begin());
    const auto first = program[operands[0]].type;
    if (opcode == QUERN_OP_SET || opcode == QUERN_OP_STORE) step.type = first;
    if (ir::is_pure(opcode) || opcode == QUERN_OP_STORE)
        step.loop = lane_loop(vector_lanes, opcode, step.type, first, name);
    if (opcode == QUERN_OP_SET) step.loop = lane_loop(vector_lanes, QUERN_OP_SELECT, first, first);
    if (opcode == QUERN_OP_FOR) step.loop = lane_loop(vector_lanes, QUERN_OP_ADD, type, type);
    step.is_on_indices = first.is_index() && operands.size() == 2;
    return step;
}

void link_blocks(Plan& plan) {
    std::vector<Step*> open;
    int loops = 0;
    for (auto& step : plan.steps) {
        if (ir::opens_block(step.opcode)) {
            step.depth = open.size();
            open.push_back(&step);
            plan.depth = std::max(plan.depth, open.size());
            loops += repeats(step.opcode) ? 1 : 0;
        } else if (step.opcode == QUERN_OP_ELSE || step.opcode == QUERN_OP_END) {
            auto& block = *open.back();
            block.to_end = &step - &block;
            if (block.to_else == 0) block.to_else = block.to_end;
            if (step.opcode == QUERN_OP_ELSE) continue;
            loops -= repeats(block.opcode) ? 1 : 0;
            open.pop_back();
        } else if (!step.is_on_indices && step.operand_count > 0) {
            // How often a loop turns is not known, so it is taken to be often.
            const bool is_slow = step.opcode == QUERN_OP_MATH || step.opcode == QUERN_OP_ATOMIC;
            plan.cost += (is_slow ? 16 : 1) * std::pow(64.0, std::min(loops, 4));
        }
    }
}

/// The register that was freed last is taken first, since it is still in the cache.
void assign_registers(Plan& plan, const std::vector<Id>& last_use) {
    const auto reserve = [&](std::size_t bytes) {
        return std::exchange(plan.workspace_bytes, plan.workspace_bytes + (bytes + 63) / 64 * 64);
    };
    std::vector<std::size_t> unused;
    std::vector<std::vector<Id>> ending(last_use.size());
    for (Id id = 0; id < plan.program.size(); ++id) {
        const auto& instruction = plan.program[id];
        const auto opcode = instruction.opcode;
        const auto bytes = instruction.immediate * instruction.type.scalar.size();
        if (opcode == QUERN_OP_SHARED || opcode == QUERN_OP_ARRAY) {
            plan.offsets[id] = reserve(opcode == QUERN_OP_ARRAY ? bytes * plan.threads : bytes);
        } else if (!is_set_once(opcode) && (last_use[id] > id || opcode == QUERN_OP_ATOMIC)) {
            if (unused.empty()) unused.push_back(reserve(plan.register_bytes));
            plan.offsets[id] = unused.back();
            unused.pop_back();
            ending[last_use[id]].push_back(id);
        }
        for (const auto value : ending[id]) unused.push_back(plan.offsets[value]);
    }
}

} // namespace

Plan::Plan(ir::Program lowered, std::uint32_t vector_lanes, bool is_checked)
    : program(std::move(lowered)), threads(program.threads()), offsets(program.code.size()),
      // The spare lines keep registers from falling on the same sets of the cache.
      register_bytes((std::max(threads, repeated_lanes) + 7) / 8 * 64 + 320) {
    Lifetimes lifetimes(program);
    auto& last_use = lifetimes.last_use;
    for (Id id = 0; id < program.size(); ++id) {
        const auto& instruction = program[id];
        const auto opcode = instruction.opcode;
        if (instruction.type.is_index()) index = instruction.type;
        if (opcode == QUERN_OP_PARAMETER || opcode == QUERN_OP_BUFFER) arguments.push_back(id);
        if (is_set_once(opcode)) continue;

        auto step = step_for(program, id, vector_lanes);
        const auto source = step.operands[0];
        step.borrows = (opcode == QUERN_OP_GET || opcode == QUERN_OP_LOAD) &&
                       lifetimes.source_lasts(instruction, id);
        if (step.borrows) last_use[source] = std::max(last_use[source], last_use[id]);
        if (opcode == QUERN_OP_SET || (opcode == QUERN_OP_STORE && !is_checked)) {
            const auto value = instruction.operands.back();
            if (!steps.empty() && steps.back().id == value && lifetimes.uses[value] == 1)
                steps.back().feeds_next = true;
        }
        steps.push_back(step);
    }
    index_less = lane_loop(vector_lanes, QUERN_OP_LESS, {boolean}, index);
    link_blocks(*this);
    assign_registers(*this, last_use);
}

} // namespace quern::kernel::interpreter
