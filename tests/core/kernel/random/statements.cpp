#include "core/kernel/random/expressions.hpp"

#include <bit>

namespace quern::testing {
namespace {

/// An array with `slots` elements for each thread, and as many to spare. Between two barriers, all
/// threads use it in one way, so none of them race.
struct Memory {
    enum class Use : std::uint8_t { own_slots, read_all, combine_all };

    Id id;
    /// Where the group's part starts.
    Id first;
    int slots;
    /// Whether a thread's slots are neighbours. Otherwise each slot's threads are.
    bool has_lines;
    /// Which thread's slots are this one's.
    Id owner;
    bool is_private = false;
    Use use = Use::own_slots;
    Bits atomic = QUERN_ATOMIC_ADD;
};

class RandomStatements : RandomExpressions {
public:
    RandomStatements(RandomKernel& kernel, std::uint32_t largest_subgroup)
        : RandomExpressions(kernel.program, kernel.seed), kernel_(kernel) {
        using Size = std::array<std::uint32_t, 3>;
        constexpr std::array sizes{Size{64, 1, 1}, Size{96, 1, 1}, Size{160, 1, 1}, Size{32, 3, 1},
                                   Size{8, 4, 2},  Size{20, 1, 1}, Size{7, 5, 1},   Size{1, 3, 2}};
        auto& program = kernel.program;
        program.name = message("random_{}", kernel.seed);
        program.group_size = pick(sizes);
        threads_ = static_cast<int>(program.threads());
        program.subgroup_size = std::min({1U << std::countr_zero(program.group_size[0]),
                                          one_in(4) ? 4U : 32U, largest_subgroup});
        kernel.groups = pick(std::array<std::array<Bits, 3>, 3>{{{3, 1, 1}, {2, 2, 1}, {1, 1, 2}}});
        groups_ = static_cast<int>(kernel.groups[0] * kernel.groups[1] * kernel.groups[2]);
        kernel.offset = one_in(4) ? 1 : 0;
        declare_arguments();

        thread_ = group_ = number(index_type, 0);
        for (int axis = 3; axis-- > 0;) {
            const auto rows = with(thread_, QUERN_OP_MULTIPLY, program.group_size[axis]);
            thread_ = apply(QUERN_OP_ADD, rows, emit(QUERN_OP_LOCAL_ID, index_type, {}, axis));
            const auto before =
                apply(QUERN_OP_MULTIPLY, group_, emit(QUERN_OP_GROUP_COUNT, index_type, {}, axis));
            group_ = apply(QUERN_OP_ADD, before, emit(QUERN_OP_GROUP_ID, index_type, {}, axis));
        }
        offer(bounded(thread_, threads_));
        global_ = apply(QUERN_OP_ADD, with(group_, QUERN_OP_MULTIPLY, threads_), thread_);
        offer(bounded(global_, std::int64_t{groups_} * threads_));
    }

    void add_program() {
        ++programs_;
        start_program();
        hash_ = emit(QUERN_OP_VARIABLE, {u64}, {number({u64}, 0)});
        memories_.clear();
        declare_memory(QUERN_OP_BUFFER);
        if (one_in(2)) declare_memory(QUERN_OP_SHARED);
        if (one_in(2)) declare_memory(QUERN_OP_ARRAY);
        block(6, 3);
        keep(emit(QUERN_OP_GET, {u64}, {hash_}), "hash", 0);
    }

private:
    Bits any_element(Type type) {
        const auto immediate = any_immediate(type.scalar);
        return type.is_float() ? real_as(type, std::bit_cast<double>(immediate))
                               : whole_as(type, immediate);
    }

    /// The buffers that are written come first, in the order of `stored_dtypes`.
    void declare_arguments() {
        const auto declare = [&](quern_opcode opcode, DType dtype, Bits access, Contents contents) {
            kernel_.arguments.push_back(std::move(contents));
            return emit(opcode, {dtype}, {}, access, to_string(Type{dtype}));
        };
        for (const auto dtype : stored_dtypes)
            declare(QUERN_OP_BUFFER, dtype, QUERN_ACCESS_READ_WRITE, Contents(16));
        for (const auto dtype : stored_dtypes) {
            Contents input(input_size);
            for (auto& element : input) element = any_element({dtype});
            offer(declare(QUERN_OP_BUFFER, dtype, QUERN_ACCESS_READ, input));
            offer(declare(QUERN_OP_PARAMETER, dtype, 0, {any_immediate(dtype)}));
        }
        for (const auto dtype : {boolean, ir::index_dtype})
            offer(declare(QUERN_OP_PARAMETER, dtype, 0, {any_immediate(dtype)}));
        // A large index argument makes all indices wide.
        declare(QUERN_OP_PARAMETER, ir::index_dtype, 0, {one_in(3) ? Bits{1} << 30U : 0});
    }

    static Id buffer_of(DType dtype) {
        return static_cast<Id>(std::ranges::find(stored_dtypes, dtype) - stored_dtypes.begin());
    }

    /// Gives where the new region starts.
    Id add_region(DType dtype, int size, std::string_view name, int ulps, bool is_zero = false) {
        const auto argument = static_cast<std::size_t>(buffer_of(dtype));
        auto& contents = kernel_.arguments[argument];
        const auto begin = contents.size();
        while (contents.size() < begin + size || contents.size() % 16 != 0)
            contents.push_back(is_zero ? 0 : any_element({dtype}));
        kernel_.regions.push_back(
            {argument, begin, contents.size(), message("program {}, {}", programs_, name), ulps});
        return number(index_type, static_cast<double>(begin));
    }

    void keep(Id x, std::string_view name, int ulps) {
        const auto type = type_of(x);
        const auto first = add_region(type.scalar, groups_ * threads_ * type.lanes, name, ulps);
        const auto place = apply(QUERN_OP_ADD, first, with(global_, QUERN_OP_MULTIPLY, type.lanes));
        emit(QUERN_OP_STORE, {}, {buffer_of(type.scalar), place, x});
    }

    void observe(Id x) {
        const auto type = type_of(x);
        if (kernel_.program[x].opcode == QUERN_OP_VARIABLE) x = emit(QUERN_OP_GET, type, {x});
        if (type.is_float())
            x = emit(QUERN_OP_BITCAST, type.with(type.bits() == 32 ? u32 : u64), {without_nan(x)});
        auto hash = emit(QUERN_OP_GET, {u64}, {hash_});
        for (int lane = 0; lane < type.lanes; ++lane) {
            const auto word = cast(u64, emit(QUERN_OP_LANE, type_of(x).lane(), {x}, lane));
            // The high bits come down again, so that two wrong signs do not cancel.
            const auto mixed = apply(QUERN_OP_XOR, hash, with(hash, QUERN_OP_SHIFT_RIGHT, 29));
            hash = apply(QUERN_OP_ADD, with(mixed, QUERN_OP_MULTIPLY, 1'000'003), word);
        }
        emit(QUERN_OP_SET, {}, {hash_, hash});
    }

    void declare_memory(quern_opcode opcode) {
        const auto dtype = any_dtype();
        const int slots = opcode == QUERN_OP_SHARED ? (threads_ > 64 ? 2 : 4) : 4 << below(3);
        const bool is_private = opcode == QUERN_OP_ARRAY;
        const int size = is_private ? slots : (threads_ + 1) * slots;
        const auto zero = number(index_type, 0);
        const auto owner = is_private ? zero : thread_;
        Memory memory{buffer_of(dtype), zero, slots, is_private || one_in(2), owner, is_private};
        if (opcode == QUERN_OP_BUFFER) {
            const auto first = add_region(dtype, groups_ * size, "memory", 0);
            memory.first = apply(QUERN_OP_ADD, first, with(group_, QUERN_OP_MULTIPLY, size));
        } else {
            memory.id = emit(opcode, {dtype}, {}, size);
            const auto turn = emit(
                QUERN_OP_FOR, index_type,
                {owner, number(index_type, size), number(index_type, is_private ? 1 : threads_)});
            emit(QUERN_OP_STORE, {},
                 {memory.id, turn, cast(dtype, apply(QUERN_OP_SUBTRACT, turn, global_))});
            emit(QUERN_OP_END);
            if (!is_private) emit(QUERN_OP_BARRIER);
        }
        memories_.push_back(memory);
    }

    Id place_in(const Memory& memory, int lanes) {
        const auto slot = with(index_below(memory.slots / lanes), QUERN_OP_MULTIPLY, lanes);
        const auto owner = memory.use == Memory::Use::own_slots || one_in(3)
                               ? memory.owner
                               : with(index_below(1024), QUERN_OP_REMAINDER, threads_ + 1);
        const auto offset =
            memory.has_lines
                ? apply(QUERN_OP_ADD, with(owner, QUERN_OP_MULTIPLY, memory.slots), slot)
                : apply(QUERN_OP_ADD, with(slot, QUERN_OP_MULTIPLY, threads_ + 1), owner);
        return apply(QUERN_OP_ADD, memory.first, offset);
    }

    /// Sums of these are exact in any order, and never subnormal, which CUDA's atomics flush.
    Id term(Type type) { return type.is_float() ? cast(type.scalar, value({i8})) : value(type); }

    void access(const Memory& memory) {
        auto type = type_of(memory.id);
        const bool is_own = memory.use == Memory::Use::own_slots;
        const bool is_atomic = memory.use == Memory::Use::combine_all ||
                               (is_own && !memory.is_private && type.bits() >= 32 && one_in(4));
        if (!is_atomic && memory.has_lines && one_in(3))
            type.lanes = std::min(2 << below(4), memory.slots);
        const auto place = place_in(memory, type.lanes);
        if (is_atomic && is_own) {
            const Bits kind = type.is_float() ? QUERN_ATOMIC_ADD : below(8);
            if (type.is_float()) emit(QUERN_OP_STORE, {}, {memory.id, place, term(type)});
            std::vector operands{memory.id, place, term(type)};
            if (kind == QUERN_ATOMIC_COMPARE_EXCHANGE) {
                const auto old = emit(QUERN_OP_LOAD, type, {memory.id, place});
                operands.push_back(apply(QUERN_OP_XOR, old, cast(type.scalar, value(truth_type))));
            }
            offer(emit(QUERN_OP_ATOMIC, type, operands, kind));
        } else if (is_atomic) {
            emit(QUERN_OP_ATOMIC, type, {memory.id, place, value(type)}, memory.atomic);
        } else {
            if (!is_own || !one_in(3)) offer(emit(QUERN_OP_LOAD, type, {memory.id, place}));
            if (is_own && !one_in(3)) emit(QUERN_OP_STORE, {}, {memory.id, place, value(type)});
        }
    }

    /// All groups change the same few elements.
    void count() {
        const Type type{pick(std::array{i32, u32, i64, u64, f32, f64})};
        const auto first = add_region(type.scalar, 8, "counters", 0, type.is_float());
        const auto place = apply(QUERN_OP_ADD, first, index_below(8));
        const Bits kind = type.is_float() ? QUERN_ATOMIC_ADD : below(QUERN_ATOMIC_EXCHANGE);
        emit(QUERN_OP_ATOMIC, type, {buffer_of(type.scalar), place, term(type)}, kind);
    }

    /// A result that may be a little off goes no further than a buffer.
    void approximate() {
        const Type type{one_in(2) ? f32 : f64, one_in(6) ? 4 : 1};
        auto function = pick(functions());
        std::vector operands{value(type, 1), value(type, 1)};
        if (function.ulps == 0) return keep(emit(QUERN_OP_DIVIDE, type, operands), "quotient", 3);
        operands.resize(function.arity);
        // Near its zeros, no library keeps the relative error small.
        if (function.name == "lgamma")
            operands[0] = with(emit(QUERN_OP_MATH, type, operands, 0, "fabs"), QUERN_OP_ADD, 3);
        keep(emit(QUERN_OP_MATH, type, operands, 0, function.name), function.name, function.ulps);
    }

    /// Between two barriers, a memory is put to another use or has other owners.
    void regroup(std::size_t which, int depth) {
        const auto before = memories_[which];
        const auto type = type_of(before.id);
        auto& memory = memories_[which];
        memory.use = static_cast<Memory::Use>(below(type.is_float() || type.bits() < 32 ? 2 : 3));
        memory.atomic = below(QUERN_ATOMIC_EXCHANGE);
        if (one_in(2))
            memory.owner = with(thread_, QUERN_OP_ADD, 1);
        else
            memory.owner = apply(QUERN_OP_SUBTRACT, number(index_type, threads_), thread_);
        const bool might_break = std::exchange(may_break_, false);
        emit(QUERN_OP_BARRIER);
        access(memory);
        for (int i = below(3); i > 0; --i) statement(depth);
        emit(QUERN_OP_BARRIER);
        may_break_ = might_break;
        memories_[which] = before;
        access(before);
    }

    void branch(int depth, bool breaks) {
        // A loop that the group runs together must also be left together.
        const bool is_uniform = (breaks && is_converged) || one_in(4);
        const auto outside = std::pair(is_converged, may_break_);
        emit(QUERN_OP_IF, {}, {value(truth_type, 2, is_uniform)});
        if (is_converged && !is_uniform) is_converged = may_break_ = false;
        const int arms = 1 + below(2);
        const int breaking = breaks ? below(arms) : -1;
        for (int arm = 0; arm < arms; ++arm) {
            if (arm > 0) emit(QUERN_OP_ELSE);
            block(below(3), depth);
            if (arm == breaking) emit(QUERN_OP_BREAK);
        }
        emit(QUERN_OP_END);
        std::tie(is_converged, may_break_) = outside;
    }

    void loop(int depth) {
        const bool is_uniform = one_in(2);
        const auto outside = std::pair(is_converged, may_break_);
        const auto begin = value(index_type, 1, is_uniform);
        const int least = below(3);
        const auto length = with(index_below(4, is_uniform), QUERN_OP_ADD, least);
        const auto step = with(index_below(2, is_uniform), QUERN_OP_ADD, 1);
        is_converged &= is_uniform;
        may_break_ = true;
        const auto first = kernel_.program.size();
        if (one_in(4)) {
            const auto turns = emit(QUERN_OP_VARIABLE, index_type, {length});
            if (is_uniform) mark_uniform(turns);
            emit(QUERN_OP_LOOP);
            const auto left = offer(emit(QUERN_OP_GET, index_type, {turns}));
            emit(QUERN_OP_SET, {}, {turns, apply(QUERN_OP_SUBTRACT, left, step)});
            emit(QUERN_OP_IF, {}, {with(left, QUERN_OP_LESS, 1)});
            emit(QUERN_OP_BREAK);
            emit(QUERN_OP_END);
        } else {
            const auto end = apply(QUERN_OP_ADD, begin, length);
            offer(emit(QUERN_OP_FOR, index_type, {begin, end, step}, one_in(6) ? 2 : 0));
        }
        block(1 + below(3), depth, first);
        emit(QUERN_OP_END);
        std::tie(is_converged, may_break_) = outside;
    }

    void statement(int depth) {
        const int kind = below(depth > 0 ? 20 : 12);
        const auto which = static_cast<std::size_t>(below(memories_.size()));
        const auto variable =
            find([](const auto& each, Id) { return each.opcode == QUERN_OP_VARIABLE; });
        if (kind < 4) {
            access(memories_[which]);
        } else if (kind < 8 && variable) {
            if (one_in(3)) offer(emit(QUERN_OP_GET, type_of(*variable), {*variable}));
            emit(QUERN_OP_SET, {}, {*variable, value(type_of(*variable))});
        } else if (kind < 9) {
            const auto first = value(any_type());
            offer(emit(QUERN_OP_VARIABLE, type_of(first), {first}));
        } else if (kind == 9) {
            value(any_type(), 3);
        } else if (kind < 12) {
            one_in(3) ? count() : approximate();
        } else if (kind < 15) {
            loop(depth - 1);
        } else if (kind < 17 && is_converged && !memories_[which].is_private) {
            regroup(which, depth - 1);
        } else {
            branch(depth - 1, may_break_ && one_in(2));
        }
    }

    /// Whatever the block leaves unused goes into the hash.
    void block(int statements, int depth, std::optional<Id> since = {}) {
        const auto first = since.value_or(kernel_.program.size());
        for (int i = 0; i < statements; ++i) statement(depth);
        for (const auto unseen : forget_from(first)) observe(unseen);
    }

    RandomKernel& kernel_;
    int threads_ = 0;
    int groups_ = 0;
    int programs_ = 0;
    /// Numbers along all three axes.
    Id thread_ = 0;
    Id group_ = 0;
    Id global_ = 0;
    Id hash_ = 0;
    std::vector<Memory> memories_;
    bool may_break_ = false;
};

} // namespace

RandomKernel random_kernel(std::uint64_t seed, std::uint32_t largest_subgroup) {
    RandomKernel kernel{seed};
    RandomStatements statements(kernel, largest_subgroup);
    for (int i = 0; i < programs_in_a_kernel; ++i) statements.add_program();
    return kernel;
}

} // namespace quern::testing
