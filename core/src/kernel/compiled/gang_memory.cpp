#include "kernel/compiled/gang_memory.hpp"

namespace quern::kernel::ir {

void GangMemory::declare(Id id) {
    auto memory = source_[id];
    memory.type.scalar = values_.stored_type(memory.type);
    if (is_interleaved(id)) memory.immediate *= shape_.gang;
    values_[id] = {out_.add(std::move(memory))};
}

/// The threads' own arrays are interleaved, so that one element of each makes a vector.
GangValues::Value GangMemory::position(const Access& access) {
    const auto& index = access.index;
    const auto one = values_.index(1);
    if (shape_.gang == 1) return {index.base, one};
    if (!is_interleaved(access.memory)) return index;
    if (index.is_uniform())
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

Id GangMemory::transfer(const Access& access, int part, const Registers& mask,
                        std::optional<Id> value) {
    const auto memory = values_[access.memory].base;
    const auto at = position(access);
    const auto held = values_.register_type(access.type);
    const auto stored = held.with(values_.stored_type(access.type));
    const auto emit = [&](const char* load, const char* store, Id index, std::optional<Id> how) {
        Instruction made{value ? QUERN_OP_STORE : QUERN_OP_LOAD, stored, {memory, index}};
        made.name = value ? store : load;
        if (value) made.operands.push_back(values_.cast(*value, stored.scalar));
        if (how) made.operands.push_back(*how);
        const auto id = out_.add(std::move(made));
        return value ? id : values_.cast(id, held.scalar);
    };
    const bool is_dense = at.stride >= 0 && out_.constant(at.stride) == 1;
    if (at.stride < 0 || (!is_dense && !mask.empty())) {
        const auto indices = values_.registers(at, {index_dtype})[part];
        return emit("gather", "scatter", indices, lanes_taking_part(mask, part));
    }
    const auto first = values_.index_in_lane(at, part * stored.lanes);
    if (!is_dense) return emit("load_strided", "store_strided", first, at.stride);
    if (mask.empty()) return emit("load", "store", first, {});
    if (!is_interleaved(access.memory))
        return emit("load_masked", "store_masked", first, lanes_taking_part(mask, part));
    // The gang owns the whole vector. Without masked accesses, it can stay in a register.
    if (value) value = values_.select(mask[part], *value, transfer(access, part, {}, {}));
    return emit("load", "store", first, {});
}

GangValues::Value GangMemory::load(const Access& access, const Registers& mask) {
    if (is_single(access)) {
        const auto element = out_.add(QUERN_OP_LOAD, {values_.stored_type(access.type)},
                                      {values_[access.memory].base, access.index.base});
        return {values_.cast(element, GangValues::scalar_type(access.type).scalar)};
    }
    Value result;
    for (int part = 0; part < values_.register_count(access.type); ++part)
        result.registers.push_back(transfer(access, part, mask, {}));
    return result;
}

void GangMemory::store(const Access& access, const Value& value, const Registers& mask) {
    if (is_single(access) && value.is_uniform()) {
        const auto element = values_.cast(value.base, values_.stored_type(access.type));
        out_.add(QUERN_OP_STORE, {}, {values_[access.memory].base, access.index.base, element});
        return;
    }
    for (int part = 0; const auto each : values_.registers(value, access.type))
        transfer(access, part++, mask, each);
}

bool GangMemory::are_neighbours(const Access& lines, const Registers& mask) const {
    return mask.empty() && !is_interleaved(lines.memory) && lines.index.stride >= 0 &&
           out_.constant(lines.index.stride) == lines.type.lanes;
}

GangMemory::Access GangMemory::element_of(const Access& lines, int k) {
    return {lines.memory, values_.advanced(lines.index, k), lines.type.lane()};
}

GangMemory::Access GangMemory::run_of(const Access& lines, int part, int k) {
    const auto first = values_.index_in_lane(lines.index, part * shape_.lanes);
    return element_of({lines.memory, {first, values_.index(1)}, lines.type}, k * shape_.lanes);
}

/// Each round of a perfect shuffle turns the bits of an element's position by one place (Stone,
/// "Parallel Processing with the Perfect Shuffle", 1971).
Registers GangMemory::transposed(Registers all, bool is_to_memory) {
    const auto half = all.size() / 2;
    const auto mix = [&](const char* how, Id a, Id b) {
        return out_.add({QUERN_OP_MATH, out_.type(a), {a, b}, 0, how});
    };
    for (auto left = half; left > 0; left /= 2) {
        const auto from = all;
        for (std::size_t k = 0; k < half; ++k) {
            if (is_to_memory) {
                all[2 * k] = mix("zip_low", from[k], from[half + k]);
                all[2 * k + 1] = mix("zip_high", from[k], from[half + k]);
            } else {
                all[k] = mix("evens", from[2 * k], from[2 * k + 1]);
                all[half + k] = mix("odds", from[2 * k], from[2 * k + 1]);
            }
        }
    }
    return all;
}

void GangMemory::load(Id id, const Registers& mask) {
    const auto& operands = source_[id].operands;
    const Access access{operands[0], values_[operands[1]], source_[id].type};
    const int width = access.type.lanes;
    auto& result = values_[id] = {};
    if (shape_.gang == 1 || width == 1) {
        result = load(access, mask);
    } else if (!are_neighbours(access, mask)) {
        for (int k = 0; k < width; ++k)
            result.elements.push_back(load(element_of(access, k), mask));
    } else {
        result.elements.resize(width);
        for (int part = 0; part < values_.register_count(access.type.lane()); ++part) {
            Registers runs(width);
            for (int k = 0; k < width; ++k) {
                const auto run = transfer(run_of(access, part, k), 0, {}, {});
                runs[k] = out_.add({QUERN_OP_MATH, out_.type(run), {run}, 0, "in_register"});
            }
            for (int k = 0; const auto element : transposed(runs, false))
                result.elements[k++].registers.push_back(element);
        }
    }
}

void GangMemory::store(Id id, const Registers& mask) {
    const auto& operands = source_[id].operands;
    const Access access{operands[0], values_[operands[1]], source_[operands[2]].type};
    const auto& value = values_[operands[2]];
    if (value.elements.empty()) return store(access, value, mask);
    if (!are_neighbours(access, mask)) {
        for (int k = 0; const auto& element : value.elements)
            store(element_of(access, k++), element, mask);
        return;
    }
    for (int part = 0; part < values_.register_count(access.type.lane()); ++part) {
        Registers elements;
        for (const auto& element : value.elements)
            elements.push_back(values_.registers(element, access.type.lane())[part]);
        for (int k = 0; const auto run : transposed(elements, true))
            transfer(run_of(access, part, k++), 0, {}, run);
    }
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
    const bool is_joint = each.immediate == QUERN_ATOMIC_ADD && index.is_uniform();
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
