#include "kernel/interpreter/group.hpp"

#include <atomic>
#include <cstring>

namespace quern::kernel::interpreter {
namespace {

template <class T> T updated(std::uint64_t kind, T old, T value, T expected) {
    if constexpr (std::is_floating_point_v<T>) {
        return old + value;
    } else {
        switch (kind) {
        case QUERN_ATOMIC_ADD: return static_cast<T>(std::make_unsigned_t<T>(old) + value);
        case QUERN_ATOMIC_MIN: return std::min(old, value);
        case QUERN_ATOMIC_MAX: return std::max(old, value);
        case QUERN_ATOMIC_AND: return old & value;
        case QUERN_ATOMIC_OR: return old | value;
        case QUERN_ATOMIC_XOR: return old ^ value;
        case QUERN_ATOMIC_EXCHANGE: return value;
        default: return old == expected ? value : old;
        }
    }
}

template <class T> T update_atomically(std::uint64_t kind, T& element, T value, T expected) {
    const std::atomic_ref<T> cell(element);
    if (kind == QUERN_ATOMIC_ADD) return cell.fetch_add(value, std::memory_order_relaxed);
    auto old = cell.load(std::memory_order_relaxed);
    for (T next; (next = updated(kind, old, value, expected)) != old;)
        if (cell.compare_exchange_weak(old, next, std::memory_order_relaxed)) break;
    return old;
}

template <class Word>
void copy_strided(Word* to, std::int64_t to_stride, const Word* from, std::int64_t from_stride,
                  std::size_t count) {
    if (to_stride == 1 && from_stride == 1) {
        std::memmove(to, from, count * sizeof(Word));
    } else if (to_stride == 1 && from_stride == 0) {
        const auto word = *from;
#pragma omp simd
        for (std::size_t i = 0; i < count; ++i) to[i] = word;
    } else {
        for (std::int64_t i = 0; std::cmp_less(i, count); ++i)
            to[i * to_stride] = from[i * from_stride];
    }
}

} // namespace

// The threads' own arrays are interleaved, so that one index in all of them is a run.
std::optional<Ramp> Group::ramp_in_memory(const Step& access) const {
    const auto& index = values_[access.operands[1]];
    if (index.is_varying()) return std::nullopt;
    if (plan_.program[access.operands[0]].opcode != QUERN_OP_ARRAY) return index.as_ramp();
    return index.as_ramp() * plan_.threads + thread_;
}

const std::int64_t* Group::places_in_memory(const Step& access, const Lanes& lanes) {
    auto* places = reinterpret_cast<std::int64_t*>(scratch(3));
    if (const auto ramp = ramp_in_memory(access)) {
        Value wide{.bytes = 8};
        wide.set(*ramp);
        spread(wide, lanes, scratch(3));
        return places;
    }
    const auto& index = values_[access.operands[1]];
    const auto widen = [&, begin = lanes.begin, end = lanes.end](const auto* indices) {
        if (plan_.program[access.operands[0]].opcode == QUERN_OP_ARRAY) {
            for (auto lane = begin, threads = plan_.threads; lane < end; ++lane)
                places[lane] = static_cast<std::int64_t>(indices[lane] * threads + lane);
        } else {
#pragma omp simd
            for (auto lane = begin; lane < end; ++lane) places[lane] = indices[lane];
        }
    };
    if (index.bytes == 4)
        widen(reinterpret_cast<const std::int32_t*>(index.data));
    else
        widen(reinterpret_cast<const std::int64_t*>(index.data));
    return places;
}

std::byte* Group::run_in_memory(const Step& access, const Ramp& places) const {
    if (places.slopes != thread_.slopes) return nullptr;
    const auto& memory = values_[access.operands[0]];
    // Thread 0 may be switched off, and its element outside the memory.
    return reinterpret_cast<std::byte*>(reinterpret_cast<std::uintptr_t>(memory.storage) +
                                        places.first * memory.bytes);
}

void Group::load(const Step& step, const Lanes& lanes) {
    auto& result = values_[step.id];
    const auto ramp = ramp_in_memory(step);
    // Gaps do no harm here: the first and last threads are on, so all between is in the memory.
    if (const auto* run = ramp && !ramp->is_flat() ? run_in_memory(step, *ramp) : nullptr) {
        result.point_at(run);
        if (!step.borrows) copy(result, result, lanes);
        return;
    }
    with_word(result.bytes, [&]<class Word>(Word) {
        const auto* memory = reinterpret_cast<const Word*>(values_[step.operands[0]].storage);
        auto* target = reinterpret_cast<Word*>(result.storage);
        if (ramp && ramp->is_flat()) return result.set({memory[ramp->first]});
        if (ramp && !lanes.has_gaps()) {
            const auto slope = static_cast<std::int64_t>(ramp->slopes[0]);
            for_each_row(*ramp, lanes, [&](std::size_t lane, std::size_t count, std::uint64_t at) {
                copy_strided(target + lane, 1, memory + at, slope, count);
            });
        } else {
            const auto* places = places_in_memory(step, lanes);
            // What a register held before could be subnormal, and slow down the arithmetic.
            if (lanes.has_gaps()) std::memset(target + lanes.begin, 0, lanes.span() * sizeof(Word));
            lanes.for_each([=](std::size_t lane) { target[lane] = memory[places[lane]]; });
        }
        result.point_at(result.storage);
    });
}

void Group::store(const Step& step, const Lanes& lanes) {
    const auto& value = values_[step.operands[2]];
    const auto ramp = ramp_in_memory(step);
    if (auto* run = ramp ? run_in_memory(step, *ramp) : nullptr) {
        const auto skipped = lanes.begin * value.bytes;
        if (lanes.has_gaps()) {
            const auto source = operand_of(value, lanes, 0);
            step.loop.run(
                {run + skipped, {{{lanes.mask + lanes.begin, 1}, source, source}}, lanes.span()});
        } else if (const auto* source = spread(value, lanes, run); source != run) {
            std::memmove(run + skipped, source + skipped, lanes.span() * value.bytes);
        }
        return;
    }
    with_word(value.bytes, [&]<class Word>(Word) {
        auto* memory = reinterpret_cast<Word*>(values_[step.operands[0]].storage);
        const auto* source = reinterpret_cast<const Word*>(spread(value, lanes, scratch(0)));
        if (ramp && !lanes.has_gaps()) {
            const auto slope = static_cast<std::int64_t>(ramp->slopes[0]);
            for_each_row(*ramp, lanes, [&](std::size_t lane, std::size_t count, std::uint64_t at) {
                copy_strided(memory + at, slope, source + lane, 1, count);
            });
        } else {
            const auto* places = places_in_memory(step, lanes);
            lanes.for_each([=](std::size_t lane) { memory[places[lane]] = source[lane]; });
        }
    });
}

void Group::atomic(const Step& step, const Lanes& lanes) {
    auto& result = values_[step.id];
    const auto* places = places_in_memory(step, lanes);
    const auto* values = spread(values_[step.operands[2]], lanes, scratch(0));
    const auto* expected =
        step.operand_count > 3 ? spread(values_[step.operands[3]], lanes, scratch(1)) : values;
    // One thread of the processor runs the whole group.
    const bool is_contended = plan_.program[step.operands[0]].opcode == QUERN_OP_BUFFER;
    with_type(step.type, [&]<class T>(T) {
        if constexpr (sizeof(T) >= 4) {
            auto* memory = reinterpret_cast<T*>(values_[step.operands[0]].storage);
            lanes.for_each([&](std::size_t lane) {
                auto& element = memory[places[lane]];
                const auto value = reinterpret_cast<const T*>(values)[lane];
                const auto wanted = reinterpret_cast<const T*>(expected)[lane];
                reinterpret_cast<T*>(result.storage)[lane] =
                    is_contended
                        ? update_atomically(step.immediate, element, value, wanted)
                        : std::exchange(element, updated(step.immediate, element, value, wanted));
            });
        }
    });
    result.point_at(result.storage);
}

} // namespace quern::kernel::interpreter
