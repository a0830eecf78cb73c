#include "kernel/interpreter/group.hpp"

#include <cstring>

namespace quern::kernel::interpreter {

std::int64_t Group::integer(Id id, std::size_t lane) const {
    const auto& value = values_[id];
    auto bits = value.ramp.first;
    if (value.form == Value::Form::ramp) bits = value.ramp.at(lane, plan_.program.group_size);
    if (value.is_varying())
        bits = with_word(value.bytes, [&]<class Word>(Word) -> std::uint64_t {
            return reinterpret_cast<const Word*>(value.data)[lane];
        });
    const auto spare = 64U - 8U * value.bytes;
    return plan_.program[id].type.is_signed() ? static_cast<std::int64_t>(bits << spare) >> spare
                                              : static_cast<std::int64_t>(bits << spare >> spare);
}

void Group::compute(const Step& step, const Lanes& lanes) {
    auto& result = values_[step.id];
    const std::array<const Value*, 3> operands{
        &values_[step.operands[0]], &values_[step.operands[1]], &values_[step.operands[2]]};
    if (step.is_on_indices && compute_ramp(step.opcode, result, *operands[0], *operands[1])) return;
    if (step.opcode == QUERN_OP_SELECT && operands[0]->is_uniform())
        return copy(result, *operands[operands[0]->holds() ? 1 : 2], lanes);

    auto* target = result.storage;
    if (step.feeds_next) {
        const auto& next = *(&step + 1);
        if (const auto& variable = values_[next.operands[0]]; next.opcode == QUERN_OP_SET) {
            if (variable.owners == lanes.count) target = variable.storage;
        } else if (const auto places = ramp_in_memory(next); places && !lanes.has_gaps()) {
            if (auto* run = run_in_memory(next, *places)) target = run;
        }
    }
    compute_lanes(step.loop, result, target, std::span(operands).first(step.operand_count), lanes);
}

bool Group::compute_ramp(quern_opcode opcode, Value& result, const Value& a, const Value& b) const {
    if (a.is_varying() || b.is_varying()) return false;
    const auto ramp =
        combined(opcode, a.as_ramp(), b.as_ramp(), plan_.program.group_size, 8 * a.bytes);
    if (ramp) result.set(*ramp);
    return ramp.has_value();
}

void Group::compute_lanes(const LaneLoop& loop, Value& result, std::byte* target,
                          std::span<const Value* const> operands, const Lanes& lanes) {
    const bool is_uniform = std::ranges::all_of(operands, &Value::is_uniform);
    Ramp single;
    LaneWork work{&single.first, {}, 1, loop.function};
    for (std::size_t i = 0; i < work.operands.size(); ++i)
        work.operands[i] = i >= operands.size() ? work.operands[0]
                           : is_uniform         ? LaneOperand{&operands[i]->ramp.first, 0}
                                                : operand_of(*operands[i], lanes, i);
    if (is_uniform) {
        loop.run(work);
        return result.set(single);
    }
    work.result = target + lanes.begin * result.bytes;
    work.count = lanes.span();
    loop.run(work);
    result.point_at(target);
}

LaneOperand Group::operand_of(const Value& value, const Lanes& lanes, std::size_t spare) {
    if (!value.is_uniform())
        return {spread(value, lanes, scratch(spare)) + lanes.begin * value.bytes, 1};
    with_word(value.bytes, [&]<class Word>(Word) {
        std::fill_n(reinterpret_cast<Word*>(scratch(spare)), repeated_lanes,
                    static_cast<Word>(value.ramp.first));
    });
    return {scratch(spare), 0};
}

const std::byte* Group::spread(const Value& value, const Lanes& lanes, std::byte* room) const {
    if (value.is_varying()) return value.data;
    with_word(value.bytes, [&]<class Word>(Word) {
        const auto slope = static_cast<Word>(value.ramp.slopes[0]);
        const auto fill = [&](std::size_t lane, std::size_t count, std::uint64_t first) {
            auto* row = reinterpret_cast<Word*>(room) + lane;
            auto next = static_cast<Word>(first);
#pragma omp simd linear(next : slope)
            for (std::size_t i = 0; i < count; ++i) {
                row[i] = next;
                next += slope;
            }
        };
        if (value.is_uniform())
            fill(lanes.begin, lanes.span(), value.ramp.first);
        else
            for_each_row(value.ramp, lanes, fill);
    });
    return room;
}

void Group::copy(Value& target, const Value& source, const Lanes& lanes) {
    if (!source.is_varying()) return target.set(source.ramp);
    const auto skipped = lanes.begin * target.bytes;
    if (source.data != target.storage)
        std::memcpy(target.storage + skipped, source.data + skipped, lanes.span() * target.bytes);
    target.point_at(target.storage);
}

void Group::set_variable(const Step& step, const Lanes& lanes) {
    auto& variable = values_[step.operands[0]];
    const auto& value = values_[step.operands[1]];
    if (variable.owners == lanes.count) return copy(variable, value, lanes);

    variable.point_at(spread(variable, {0, plan_.threads, plan_.threads}, variable.storage));
    if (lanes.has_gaps()) {
        Value is_on;
        is_on.point_at(reinterpret_cast<const std::byte*>(lanes.mask));
        compute_lanes(step.loop, variable, variable.storage, {{&is_on, &value, &variable}}, lanes);
    } else if (value.is_varying()) {
        copy(variable, value, lanes);
    } else {
        spread(value, lanes, variable.storage);
    }
}

void Group::shuffle(const Step& step, const Lanes& lanes) {
    auto& result = values_[step.id];
    const auto& value = values_[step.operands[0]];
    if (value.is_uniform()) return result.set(value.ramp);
    const auto* source = spread(value, lanes, scratch(0));
    // The index is below 32, so its first byte is enough.
    const auto& index = values_[step.operands[1]];
    const auto* partners = spread(index, lanes, scratch(1));
    const auto subgroup = ~std::size_t{plan_.program.subgroup_size - 1};
    with_word(result.bytes, [&]<class Word>(Word) {
        auto* target = reinterpret_cast<Word*>(result.storage);
        const auto [begin, end, count, mask] = lanes;
        const std::size_t index_bytes = index.bytes;
        for (auto lane = begin; lane < end; ++lane) {
            const auto partner =
                (lane & subgroup) + std::to_integer<std::size_t>(partners[lane * index_bytes]);
            // Only a kernel that is wrong needs the clamp.
            target[lane] =
                reinterpret_cast<const Word*>(source)[std::clamp(partner, begin, end - 1)];
        }
    });
    result.point_at(result.storage);
}

void Group::ballot(const Step& step, const Lanes& lanes) {
    auto& result = values_[step.id];
    const auto* votes = spread(values_[step.operands[0]], lanes, scratch(0));
    const std::size_t size = plan_.program.subgroup_size;
    for (auto first = lanes.begin / size * size; first < lanes.end; first += size) {
        std::uint32_t bits = 0;
        for (auto lane = std::max(first, lanes.begin); lane < std::min(first + size, lanes.end);
             ++lane)
            bits |= std::to_integer<std::uint32_t>(votes[lane]) << (lane - first);
        std::fill_n(reinterpret_cast<std::uint32_t*>(result.storage) + first, size, bits);
    }
    result.point_at(result.storage);
}

} // namespace quern::kernel::interpreter
