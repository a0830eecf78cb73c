#include "kernel/interpreter/checker.hpp"

namespace quern::kernel::interpreter {
namespace {

/// An `immediate` as its type lies in memory.
std::uint64_t bytes_of(ir::Type type, std::uint64_t immediate) {
    if (type.scalar != f32) return immediate;
    return std::bit_cast<std::uint32_t>(static_cast<float>(std::bit_cast<double>(immediate)));
}

const std::uint8_t* truths_of(const Value& condition) {
    return reinterpret_cast<const std::uint8_t*>(condition.data);
}

} // namespace

Group::Group(const Plan& plan, const quern::detail::GroupCounts& counts,
             std::span<const quern_argument> arguments, Checker* checker)
    : plan_(plan), counts_(counts), checker_(checker), values_(plan.program.code.size()) {
    const auto masks = 2 * (plan.depth + 1) * plan.threads;
    workspace_ = std::make_unique_for_overwrite<std::byte[]>(
        64 + plan.workspace_bytes + scratch_registers * plan.register_bytes + masks);
    auto* base = workspace_.get() + (64 - reinterpret_cast<std::uintptr_t>(workspace_.get()) % 64);
    scratch_ = base + plan.workspace_bytes;

    std::uint64_t before = 1;
    for (std::size_t axis = 0; axis < 3; before *= plan.program.group_size[axis++])
        thread_.slopes[axis] = plan.program.group_size[axis] > 1 ? before : 0;
    for (Id id = 0; id < plan.program.size(); ++id) {
        const auto& instruction = plan.program[id];
        values_[id].storage = base + plan.offsets[id];
        values_[id].bytes = static_cast<std::uint8_t>(instruction.type.scalar.size());
        if (instruction.opcode == QUERN_OP_CONSTANT)
            values_[id].ramp.first = bytes_of(instruction.type, instruction.immediate);
    }
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        const auto& instruction = plan.program[plan.arguments[i]];
        auto& value = values_[plan.arguments[i]];
        if (instruction.opcode == QUERN_OP_BUFFER)
            value.storage = static_cast<std::byte*>(arguments[i].memory) + arguments[i].byte_offset;
        else
            value.ramp.first = bytes_of(instruction.type, arguments[i].value);
    }
}

void Group::run(std::uint64_t first, std::uint64_t count) {
    position_ = {first % counts_[0], first / counts_[0] % counts_[1],
                 first / counts_[0] / counts_[1]};
    for (auto group = first; group < first + count; ++group) {
        if (checker_) checker_->start_group(group);
        Lanes all{0, plan_.threads, plan_.threads, no_lanes(plan_.depth, 0).mask};
        run_block(plan_.steps.data(), plan_.steps.data() + plan_.steps.size(), all);
        for (std::size_t axis = 0; axis < 3 && ++position_[axis] == counts_[axis]; ++axis)
            position_[axis] = 0;
    }
}

Lanes Group::no_lanes(std::size_t depth, std::size_t which) const {
    auto* masks = reinterpret_cast<std::uint8_t*>(scratch(scratch_registers));
    return {.mask = masks + (2 * depth + which) * plan_.threads};
}

void Group::run_block(const Step* step, const Step* end, Lanes& lanes) {
    for (; step < end && lanes.count > 0; ++step) {
        if (checker_) checker_->check(*this, *step, lanes);
        auto& result = values_[step->id];
        const auto& first = values_[step->operands[0]];
        switch (step->opcode) {
        case QUERN_OP_SHARED:
        case QUERN_OP_ARRAY:
        case QUERN_OP_CHECK_INDEX:
        case QUERN_OP_BARRIER: break;
        case QUERN_OP_LOCAL_ID:
            result.ramp.slopes[step->immediate] = 1;
            result.form = Value::Form::ramp;
            break;
        case QUERN_OP_GROUP_ID: result.ramp.first = position_[step->immediate]; break;
        case QUERN_OP_GROUP_COUNT: result.ramp.first = counts_[step->immediate]; break;
        case QUERN_OP_VARIABLE:
            result.owners = lanes.count;
            copy(result, first, lanes);
            break;
        case QUERN_OP_GET:
            if (step->borrows && first.is_varying())
                result.point_at(first.data);
            else
                copy(result, first, lanes);
            break;
        case QUERN_OP_SET: set_variable(*step, lanes); break;
        case QUERN_OP_LOAD: load(*step, lanes); break;
        case QUERN_OP_STORE: store(*step, lanes); break;
        case QUERN_OP_ATOMIC: atomic(*step, lanes); break;
        case QUERN_OP_SHUFFLE: shuffle(*step, lanes); break;
        case QUERN_OP_BALLOT: ballot(*step, lanes); break;
        case QUERN_OP_BREAK: lanes.clear(); break;
        case QUERN_OP_IF:
            branch(*step, lanes);
            step += step->to_end;
            break;
        case QUERN_OP_FOR:
        case QUERN_OP_LOOP:
            repeat(*step, lanes);
            step += step->to_end;
            break;
        default: compute(*step, lanes);
        }
    }
}

void Group::branch(const Step& step, Lanes& lanes) {
    const auto* middle = &step + step.to_else;
    const auto* end = &step + step.to_end;
    const auto& condition = values_[step.operands[0]];
    if (condition.is_uniform())
        return condition.holds() ? run_block(&step + 1, middle, lanes)
                                 : run_block(middle + 1, end, lanes);

    // Both are chosen first, since the condition's register is free from here on.
    auto taken = no_lanes(step.depth, 0);
    auto others = no_lanes(step.depth, 1);
    taken.choose(lanes, truths_of(condition), true);
    if (taken.count == 0) return run_block(middle + 1, end, lanes);
    if (taken.count == lanes.count) return run_block(&step + 1, middle, lanes);
    others.choose(lanes, truths_of(condition), false);
    run_block(&step + 1, middle, taken);
    run_block(middle + 1, end, others);
    if (taken.count + others.count < lanes.count) lanes.unite(taken, others);
}

void Group::repeat(const Step& step, const Lanes& lanes) {
    const auto* end = &step + step.to_end;
    auto running = no_lanes(step.depth, 0);
    running.assign(lanes);
    if (step.opcode == QUERN_OP_LOOP) {
        while (running.count > 0) run_block(&step + 1, end, running);
        return;
    }
    auto& counter = values_[step.id];
    const auto& limit = values_[step.operands[1]];
    const auto& stride = values_[step.operands[2]];
    copy(counter, values_[step.operands[0]], running);
    for (Value goes_on;;) {
        if (!compute_ramp(QUERN_OP_LESS, goes_on, counter, limit))
            compute_lanes(plan_.index_less, goes_on, scratch(3), {{&counter, &limit}}, running);
        if (goes_on.is_varying())
            running.choose(running, truths_of(goes_on), true);
        else if (!goes_on.holds())
            return;
        run_block(&step + 1, end, running);
        if (running.count == 0) return;
        if (checker_) checker_->check_next_turn(*this, step, running);
        if (!compute_ramp(QUERN_OP_ADD, counter, counter, stride))
            compute_lanes(step.loop, counter, counter.storage, {{&counter, &stride}}, running);
    }
}

} // namespace quern::kernel::interpreter
