#include "core/kernel/random/expressions.hpp"

#include <bit>
#include <cmath>
#include <ranges>

namespace quern::testing {
namespace {

DType word_of(Type type, bool is_signed = false) {
    const std::uint8_t code = is_signed ? QUERN_CODE_INT : QUERN_CODE_UINT;
    return {code, static_cast<std::uint8_t>(type.bits())};
}

} // namespace

Bits RandomExpressions::any_immediate(DType dtype) {
    const Type type{dtype};
    if (dtype == boolean) return below(2);
    if (type.is_index()) return one_in(4) ? below(200) - 50 : pick(std::array{0, 1, 2, 3, 8, 64});
    const int kind = below(8);
    const Bits noise = bits_();
    const Bits power = Bits{1} << (one_in(2) ? type.bits() - 1 : below(type.bits()));
    if (!type.is_float())
        return kind < 2 ? noise % 9 - 3 : kind < 4 ? power - noise % 2 : noise % power * 2 - power;
    constexpr std::array edges{0.0,      0.5,       1.0,      2.0,        2.5,    255.0,
                               65504.0,  65520.0,   0x1p31,   0x1p63,     0x1p64, 0x1p-25,
                               0x1p-130, 0x1p-1030, HUGE_VAL, double{NAN}};
    const double fraction = std::ldexp(static_cast<double>(noise), -64);
    const int widest = dtype == f32 ? 140 : 1040;
    const double size = kind < 2    ? pick(edges)
                        : kind == 2 ? std::ldexp(fraction, below(2L * widest) - widest)
                        : kind == 3 ? std::ldexp(fraction, below(70))
                                    : std::ldexp(fraction, below(8) - 2);
    return std::bit_cast<Bits>(one_in(3) ? -size : size);
}

void RandomExpressions::start_program() {
    for (auto& dtype : favourites_) dtype = pick(stored_dtypes);
    if (one_in(2)) favourites_[0] = one_in(2) ? f32 : f64;
}

DType RandomExpressions::any_dtype() { return one_in(6) ? pick(stored_dtypes) : pick(favourites_); }

Type RandomExpressions::any_type() {
    const auto dtype = one_in(5) ? ir::index_dtype : one_in(10) ? boolean : any_dtype();
    return {dtype, one_in(8) ? pick(std::array{2, 2, 2, 2, 4, 4, 4, 8, 16}) : 1};
}

Id RandomExpressions::emit(quern_opcode opcode, Type type, std::vector<Id> operands, Bits immediate,
                           std::string_view name) {
    bool is_uniform = opcode != QUERN_OP_LOCAL_ID && opcode != QUERN_OP_VARIABLE &&
                      opcode != QUERN_OP_SHARED && opcode != QUERN_OP_ARRAY &&
                      (opcode != QUERN_OP_BUFFER || immediate == QUERN_ACCESS_READ);
    for (const auto operand : operands) {
        is_uniform &= notes_[operand].is_uniform;
        notes_[operand].is_used = true;
    }
    notes_.push_back({is_uniform});
    program_.code.push_back({opcode, type, std::move(operands), immediate, std::string(name)});
    return program_.size() - 1;
}

Id RandomExpressions::number(Type type, double value) {
    const auto immediate = type.is_float() ? std::bit_cast<Bits>(value)
                                           : static_cast<Bits>(static_cast<std::int64_t>(value));
    const auto one = emit(QUERN_OP_CONSTANT, type.lane(), {}, immediate);
    return type.lanes == 1 ? one : emit(QUERN_OP_PACK, type, std::vector(type.lanes, one));
}

Id RandomExpressions::apply(quern_opcode opcode, Id a, Id b) {
    const bool compares = opcode >= QUERN_OP_EQUAL && opcode <= QUERN_OP_LESS_EQUAL;
    return emit(opcode, compares ? type_of(a).with(boolean) : type_of(a), {a, b});
}

Id RandomExpressions::without_nan(Id x) {
    return emit(QUERN_OP_SELECT, type_of(x),
                {apply(QUERN_OP_EQUAL, x, x), x, number(type_of(x), -7.25)});
}

Id RandomExpressions::offer(Id id) {
    if (offers_.empty() || offers_.back() < id) offers_.push_back(id);
    return id;
}

std::vector<Id> RandomExpressions::forget_from(Id first) {
    std::vector<Id> unseen;
    for (; offers_.back() >= first; offers_.pop_back())
        if (const auto id = offers_.back();
            !notes_[id].is_used || program_[id].opcode == QUERN_OP_VARIABLE)
            unseen.push_back(id);
    return unseen;
}

std::optional<Id>
RandomExpressions::find(const std::function<bool(const ir::Instruction&, Id)>& is_wanted) {
    std::optional<Id> found;
    for (const auto id : std::views::reverse(offers_)) {
        if (!is_wanted(program_[id], id)) continue;
        found = id;
        if (one_in(3)) break;
    }
    return found;
}

Id RandomExpressions::bounded(Id id, std::int64_t bound) {
    if (bound > index_limit) {
        id = with(id, one_in(2) ? QUERN_OP_AND : QUERN_OP_REMAINDER, 255);
        bound = 255;
    }
    notes_[id].bound = std::max<std::int64_t>(bound, 1);
    return id;
}

Id RandomExpressions::index_below(int count, bool is_uniform) {
    if (one_in(4)) return number(index_type, below(count));
    auto any = value(index_type, 1, is_uniform);
    if (!is_uniform && one_in(2))
        any = apply(QUERN_OP_ADD, any, emit(QUERN_OP_LOCAL_ID, index_type));
    return with(any, QUERN_OP_AND, count - 1);
}

Id RandomExpressions::converted(DType dtype, Id x) {
    if (dtype != ir::index_dtype || type_of(x).is_index()) return cast(dtype, x);
    return cast(dtype, cast(pick(std::array{i8, u8, i16}), x));
}

Id RandomExpressions::leaf(Type type, bool is_uniform) {
    const bool may_convert = one_in(4);
    const auto known = find([&](const ir::Instruction& each, Id id) {
        const bool fits = each.opcode == QUERN_OP_BUFFER
                              ? each.type == type.lane()
                              : each.type.lanes == type.lanes && (may_convert || each.type == type);
        return fits && (notes_[id].is_uniform || !is_uniform);
    });
    if (known && !one_in(6)) {
        const auto opcode = program_[*known].opcode;
        if (opcode == QUERN_OP_BUFFER) {
            const auto line = index_below(input_size / type.lanes, is_uniform);
            return emit(QUERN_OP_LOAD, type, {*known, with(line, QUERN_OP_MULTIPLY, type.lanes)});
        }
        const auto id =
            opcode == QUERN_OP_VARIABLE ? emit(QUERN_OP_GET, type_of(*known), {*known}) : *known;
        return type_of(id) == type ? id : converted(type.scalar, id);
    }
    if (type.lanes > 1) {
        std::vector lanes(type.lanes, leaf(type.lane(), is_uniform));
        for (auto& lane : lanes)
            if (one_in(2)) lane = leaf(type.lane(), is_uniform);
        return emit(QUERN_OP_PACK, type, lanes);
    }
    if (type.is_index() && one_in(2)) {
        const auto opcode =
            is_uniform || one_in(4) ? QUERN_OP_GROUP_ID + below(2) : QUERN_OP_LOCAL_ID;
        const auto axis = one_in(2) ? below(3) : 0;
        return bounded(emit(opcode, type, {}, axis),
                       opcode == QUERN_OP_LOCAL_ID ? program_.group_size[axis] : 8);
    }
    const auto immediate = any_immediate(type.scalar);
    const auto constant = emit(QUERN_OP_CONSTANT, type, {}, immediate);
    return type.is_index() ? bounded(constant, std::abs(static_cast<std::int64_t>(immediate)))
                           : constant;
}

Id RandomExpressions::value(Type type, int depth, bool is_uniform) {
    if (depth == 0 || one_in(6)) return offer(leaf(type, is_uniform));
    const auto part = [&](Type of) { return value(of, depth - 1, is_uniform); };
    const bool may_meet = is_converged && !is_uniform;
    const int kind = below(32);
    if (kind < 3)
        return offer(
            emit(QUERN_OP_SELECT, type, {part(type.with(boolean)), part(type), part(type)}));
    if (kind < 6) return offer(converted(type.scalar, part(type.with(any_type().scalar))));
    if (kind == 6 && type.lanes == 1) {
        const auto line = part({type.scalar, 2 << below(2)});
        return offer(emit(QUERN_OP_LANE, type, {line}, below(type_of(line).lanes)));
    }
    if (kind == 7 && may_meet && type.lanes <= 2)
        return offer(emit(QUERN_OP_SHUFFLE, type, {part(type), part(index_type)}));
    if (kind == 8 && may_meet && type.lanes == 1) {
        const auto votes = emit(QUERN_OP_BALLOT, {u32}, {part(truth_type)});
        return offer(converted(type.scalar, votes));
    }
    const auto make = type.scalar == boolean ? &RandomExpressions::truth
                      : type.is_index()      ? &RandomExpressions::index
                      : type.is_float()      ? &RandomExpressions::real
                                             : &RandomExpressions::integer;
    return offer((this->*make)(type, depth - 1, is_uniform));
}

Id RandomExpressions::truth(Type type, int depth, bool is_uniform) {
    const auto part = [&](Type of) { return value(of, depth, is_uniform); };
    if (one_in(10)) return emit(QUERN_OP_NOT, type, {part(type)});
    if (one_in(5)) {
        const auto opcode = QUERN_OP_AND + below(3);
        return emit(opcode, type, {part(type), part(type)});
    }
    const auto compared = type.with(one_in(3) ? ir::index_dtype : any_type().scalar);
    const auto opcode = one_in(4) ? QUERN_OP_EQUAL + below(2) : QUERN_OP_LESS + below(2);
    return emit(opcode, type, {part(compared), part(compared)});
}

Id RandomExpressions::index(Type type, int depth, bool is_uniform) {
    const auto opcode = QUERN_OP_NEGATE + (one_in(2) ? 1 + below(3) : below(12));
    const auto a = value(type, depth, is_uniform);
    const auto size = notes_[a].bound;
    if (opcode == QUERN_OP_NEGATE || opcode == QUERN_OP_NOT)
        return bounded(emit(opcode, type, {a}), size + 1);
    const bool is_even = one_in(2);
    const auto b = value(type, depth, is_uniform || is_even);
    // A count of 32 or more would show how wide the index is.
    if (opcode >= QUERN_OP_SHIFT_LEFT)
        return bounded(apply(opcode, a, with(b, QUERN_OP_AND, 7)),
                       opcode == QUERN_OP_SHIFT_LEFT ? 128 * size : size);
    return bounded(apply(opcode, a, b), opcode == QUERN_OP_MULTIPLY ? size * notes_[b].bound
                                                                    : 2 * (size + notes_[b].bound));
}

Id RandomExpressions::integer(Type type, int depth, bool is_uniform) {
    const auto part = [&](Type of) { return value(of, depth, is_uniform); };
    if (type.scalar == u16 && one_in(4))
        return emit(QUERN_OP_TO_HALF, type, {without_nan(part(type.with(f32)))});
    if (type.bits() >= 32 && one_in(16))
        return emit(QUERN_OP_BITCAST, type,
                    {without_nan(part(type.with(type.bits() == 32 ? f32 : f64)))});
    if (one_in(16))
        return emit(QUERN_OP_BITCAST, type, {part(type.with(word_of(type, !type.is_signed())))});
    const auto opcode = QUERN_OP_NEGATE + below(type.scalar == u32 || type.scalar == u64 ? 14 : 12);
    if (opcode == QUERN_OP_NEGATE || opcode == QUERN_OP_NOT || opcode >= QUERN_OP_POPCOUNT)
        return emit(opcode, type, {part(type)});
    return emit(opcode, type, {part(type), part(type)});
}

Id RandomExpressions::real(Type type, int depth, bool is_uniform) {
    const auto part = [&](Type of) { return value(of, depth, is_uniform); };
    const auto words = type.with(word_of(type));
    // A signalling NaN would pass through fmin on some devices.
    if (one_in(16)) return without_nan(emit(QUERN_OP_BITCAST, type, {part(words)}));
    if (type.scalar == f32 && one_in(12))
        return without_nan(emit(QUERN_OP_FROM_HALF, type, {part(type.with(u16))}));
    if (one_in(2)) {
        // OpenCL does not round a quotient of f32 correctly.
        const auto opcode = QUERN_OP_NEGATE + below(type.scalar == f64 ? 5 : 4);
        if (opcode == QUERN_OP_NEGATE) return emit(opcode, type, {part(type)});
        const auto result = emit(opcode, type, {part(type), part(type)});
        if (opcode < QUERN_OP_MULTIPLY) return result;
        // Without its last bit, a product cannot be fused with a sum.
        const auto even = with(emit(QUERN_OP_BITCAST, words, {result}), QUERN_OP_AND, -2);
        return emit(QUERN_OP_BITCAST, type, {even});
    }
    auto function = pick(functions());
    while (function.ulps > 0) function = pick(functions());
    std::vector<Id> operands(function.arity);
    for (auto& operand : operands) operand = part(type);
    if (function.name == "copysign") operands[1] = without_nan(operands[1]);
    const auto result = emit(QUERN_OP_MATH, type, operands, 0, function.name);
    // Of two zeros, these may give either.
    return function.name == "fmin" || function.name == "fmax" ? with(result, QUERN_OP_ADD, 0)
                                                              : result;
}

} // namespace quern::testing
