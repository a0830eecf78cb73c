#include "kernel/interpreter/checker.hpp"

namespace quern::kernel::interpreter {
namespace {

const char* verb_of(quern_opcode access) {
    return access == QUERN_OP_LOAD    ? "reads"
           : access == QUERN_OP_STORE ? "writes"
                                      : "atomically changes";
}

/// "5", or "(5, 1)" where there are two axes.
template <class Extents> std::string coordinates(std::uint64_t number, const Extents& extents) {
    std::vector<std::uint64_t> along;
    for (std::size_t axis = 0; axis < (extents[2] > 1 ? 3U : extents[1] > 1 ? 2U : 1U); ++axis) {
        along.push_back(number % extents[axis]);
        number /= extents[axis];
    }
    return along.size() == 1 ? join(along) : message("({})", join(along));
}

constexpr const char* narrow_index =
    "which overflows this launch's Int of 32 bits. Compute in std::int64_t what is no position";

} // namespace

Checker::Checker(const Plan& plan, const quern::detail::GroupCounts& counts,
                 std::span<const quern_argument> arguments)
    : plan_(plan), counts_(counts) {
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        const auto& declared = plan.program[plan.arguments[i]];
        if (declared.opcode != QUERN_OP_BUFFER) continue;
        auto& memory = memories_[plan.arguments[i]] = {arguments[i].length};
        if (declared.immediate != QUERN_ACCESS_READ) memory.history.emplace(memory.length, false);
    }
    for (const auto& step : plan.steps) {
        if (!ir::is_memory(step.opcode)) continue;
        auto& memory = memories_[step.id] = {step.immediate};
        const bool is_shared = step.opcode == QUERN_OP_SHARED;
        memory.is_written.resize(memory.length * (is_shared ? 1 : plan.threads));
        if (is_shared) memory.history.emplace(memory.length, true);
    }
}

void Checker::start_group(std::uint64_t group) {
    group_ = group;
    phase_ = 1;
    for (auto& [id, memory] : memories_) memory.is_written.assign(memory.is_written.size(), false);
}

void Checker::check(const Group& group, const Step& step, const Lanes& lanes) {
    switch (step.opcode) {
    case QUERN_OP_ARRAY: {
        auto& memory = memories_.at(step.id);
        const auto length = static_cast<std::ptrdiff_t>(memory.length);
        return lanes.for_each([&](std::size_t lane) {
            const auto first =
                memory.is_written.begin() + static_cast<std::ptrdiff_t>(lane) * length;
            std::fill(first, first + length, false);
        });
    }
    case QUERN_OP_LOAD:
    case QUERN_OP_STORE:
    case QUERN_OP_ATOMIC: return check_access(group, step, lanes);
    case QUERN_OP_CHECK_INDEX: return check_index(group, step, lanes);
    case QUERN_OP_FOR:
        return lanes.for_each([&](std::size_t lane) {
            if (const auto stride = group.integer(step.operands[2], lane); stride < 1)
                fail(step.id, lane,
                     message("starts a loop with a step of {}, which must be above 0", stride));
        });
    case QUERN_OP_BARRIER: ++phase_; [[fallthrough]];
    case QUERN_OP_SHUFFLE:
    case QUERN_OP_BALLOT: return check_whole_group(step, lanes);
    default:
        if (step.type.is_index() && step.type.bits() == 32) check_arithmetic(group, step, lanes);
    }
}

void Checker::check_access(const Group& group, const Step& step, const Lanes& lanes) {
    auto& memory = memories_.at(step.operands[0]);
    const bool is_own = plan_.program[step.operands[0]].opcode == QUERN_OP_ARRAY;
    const auto kind = step.opcode == QUERN_OP_LOAD    ? AccessKind::read
                      : step.opcode == QUERN_OP_STORE ? AccessKind::write
                                                      : AccessKind::atomic;
    const bool overwrites = kind == AccessKind::write ||
                            (kind == AccessKind::atomic && step.immediate == QUERN_ATOMIC_EXCHANGE);
    lanes.for_each([&](std::size_t lane) {
        const auto index = group.integer(step.operands[1], lane);
        const auto element = static_cast<std::uint64_t>(index);
        const auto refuse = [&](const std::string& why) {
            fail(step.id, lane,
                 message("{} element {} of {}, {}", verb_of(step.opcode), index,
                         memory_name(step.operands[0]), why));
        };
        if (element >= memory.length)
            refuse(message("which is out of bounds: it has {} elements", memory.length));
        if (const auto other =
                memory.history ? memory.history->add(element, kind, {group_, lane, phase_, step.id})
                               : std::nullopt)
            refuse(message("and {} {} it {}. That is a data race: {}",
                           thread_name(other->group, other->thread),
                           verb_of(plan_.program[other->instruction].opcode),
                           place_of(other->instruction),
                           other->group == group_ ? "put a barrier between them, or use atomics"
                                                  : "groups run in no order, so use atomics"));
        if (memory.is_written.empty()) return;
        auto is_written = memory.is_written[element + (is_own ? lane * memory.length : 0)];
        if (!is_written && !overwrites) refuse("which was never written");
        is_written = true;
    });
}

void Checker::check_index(const Group& group, const Step& step, const Lanes& lanes) const {
    const auto line = memories_.find(step.operands[0]);
    lanes.for_each([&](std::size_t lane) {
        const auto second = group.integer(step.operands[1], lane);
        if (line == memories_.end()) {
            const auto& name = plan_.program[step.operands[1]].name;
            if (const auto index = group.integer(step.operands[0], lane);
                index < 0 || index >= second)
                fail(step.id, lane,
                     message("uses the index {}, which is out of bounds: {} is {}", index,
                             name.empty() ? "the extent" : name, second));
            return;
        }
        const auto width = static_cast<std::int64_t>(step.immediate);
        const auto refuse = [&](const std::string& why) {
            fail(step.id, lane,
                 message("takes a line of {} at element {} of {}, which is {}", width, second,
                         memory_name(step.operands[0]), why));
        };
        if (second % width != 0) refuse(message("no multiple of {}", width));
        if (second < 0 || second > static_cast<std::int64_t>(line->second.length) - width)
            refuse(message("out of bounds: it has {} elements", line->second.length));
    });
}

void Checker::check_arithmetic(const Group& group, const Step& step, const Lanes& lanes) const {
    const auto opcode = step.opcode;
    const auto source = plan_.program[step.operands[0]].type;
    if (!(opcode >= QUERN_OP_NEGATE && opcode <= QUERN_OP_DIVIDE) &&
        opcode != QUERN_OP_SHIFT_LEFT && !(opcode == QUERN_OP_CAST && source.is_integer()))
        return;
    lanes.for_each([&](std::size_t lane) {
        const auto a = group.integer(step.operands[0], lane);
        const auto b = group.integer(step.operands[1], lane);
        const auto require = [&](std::int64_t exact, const char* pattern) {
            if (!std::in_range<std::int32_t>(exact))
                fail(step.id, lane, message(pattern, a, b).append(", ").append(narrow_index));
        };
        switch (opcode) {
        case QUERN_OP_ADD: return require(a + b, "computes {} + {}");
        case QUERN_OP_SUBTRACT: return require(a - b, "computes {} - {}");
        case QUERN_OP_MULTIPLY: return require(a * b, "computes {} * {}");
        case QUERN_OP_DIVIDE: return require(a / b, "computes {} / {}");
        case QUERN_OP_SHIFT_LEFT: return require(a * (std::int64_t{1} << b), "computes {} << {}");
        case QUERN_OP_NEGATE: return require(-a, "negates {}");
        default: return require(a, "takes {} as an index");
        }
    });
}

void Checker::check_next_turn(const Group& group, const Step& loop, const Lanes& lanes) const {
    if (loop.type.bits() > 32) return;
    lanes.for_each([&](std::size_t lane) {
        const auto next = group.integer(loop.id, lane) + group.integer(loop.operands[2], lane);
        if (!std::in_range<std::int32_t>(next))
            fail(loop.id, lane, message("counts up to {}, {}", next, narrow_index));
    });
}

void Checker::check_whole_group(const Step& step, const Lanes& lanes) const {
    if (lanes.count == plan_.threads) return;
    std::size_t absent = 0;
    lanes.for_each([&](std::size_t lane) { absent += lane == absent ? 1 : 0; });
    fail(step.id, absent,
         message("does not reach a {} that {} of the group's {} threads do. All must reach it "
                 "together",
                 step.opcode == QUERN_OP_BARRIER ? "barrier" : "subgroup function", lanes.count,
                 plan_.threads));
}

void Checker::fail(Id id, std::size_t lane, const std::string& deed) const {
    throw CheckFailed("kernel {}, {}: {} {}", plan_.program.name, place_of(id),
                      thread_name(group_, lane), deed);
}

std::string Checker::thread_name(std::uint64_t group, std::size_t lane) const {
    return message("thread {} of group {}", coordinates(lane, plan_.program.group_size),
                   coordinates(group, counts_));
}

std::string Checker::memory_name(Id id) const {
    const auto& memory = plan_.program[id];
    if (memory.opcode == QUERN_OP_BUFFER) return "the buffer " + memory.name;
    return message("{} array from {}", memory.opcode == QUERN_OP_SHARED ? "the shared" : "its own",
                   memory.place);
}

/// Arithmetic has no place of its own, and takes that of the next statement.
std::string Checker::place_of(Id id) const {
    const auto& program = plan_.program;
    for (auto next = id; next < program.size(); ++next)
        if (program[next].place.file)
            return message("{} {}", next == id ? "at" : "near", program[next].place);
    return message("at instruction {}", id);
}

} // namespace quern::kernel::interpreter
