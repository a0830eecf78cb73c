// C++'s operators on traced values. Integers wrap, division by 0 gives 0, and a shift takes its
// count modulo the width. && and || evaluate both sides.
#pragma once

#include <quern/kernel/traced.hpp>

namespace quern::kernel {

template <class A, class B>
concept Operands = KernelValue<A> && KernelValue<B> && (TracedValue<A> || TracedValue<B>);

namespace detail {

template <class A, class B> auto partwise(quern_opcode opcode, const A& a, const B& b) {
    using T = Common<A, B>;
    const bool only_bits_count = opcode != QUERN_OP_DIVIDE && opcode != QUERN_OP_REMAINDER;
    require_fit<T>(a, only_bits_count);
    require_fit<T>(b, only_bits_count);
    auto parts = parts_as<T>(a);
    const auto others = parts_as<T>(b);
    for (std::size_t i = 0; i < parts.size(); ++i)
        parts[i] = arithmetic(opcode, parts[i], others[i]);
    return Traced<T, has_line<A, B>>(parts);
}

template <class A, class B> auto numeric(quern_opcode opcode, const A& a, const B& b) {
    static_assert(!std::is_same_v<Common<A, B>, bool>,
                  "bool is no number: use cast<T>(x) or select");
    return partwise(opcode, a, b);
}

template <class A, class B> auto integral(quern_opcode opcode, const A& a, const B& b) {
    static_assert(is_integer<Common<A, B>>,
                  "%, << and >> are for integers; floating point has fmod");
    return partwise(opcode, a, b);
}

template <class A, class B> auto bitwise(quern_opcode opcode, const A& a, const B& b) {
    static_assert(is_integer<Common<A, B>> || std::is_same_v<Common<A, B>, bool>,
                  "&, | and ^ are for integers and bool");
    return partwise(opcode, a, b);
}

template <class A, class B> auto logical(quern_opcode opcode, const A& a, const B& b) {
    static_assert(std::is_same_v<Common<A, B>, bool>, "&& and || are for bool: compare first");
    return partwise(opcode, a, b);
}

template <class A, class B> auto compare(quern_opcode opcode, const A& a, const B& b) {
    require_fit<Common<A, B>>(a);
    require_fit<Common<A, B>>(b);
    const auto left = parts_as<Common<A, B>>(a);
    const auto right = parts_as<Common<A, B>>(b);
    auto result = lanewise(opcode, boolean, {left[0], right[0]});
    if constexpr (is_complex_v<Common<A, B>>)
        result = arithmetic(opcode == QUERN_OP_EQUAL ? QUERN_OP_AND : QUERN_OP_OR, result,
                            lanewise(opcode, boolean, {left[1], right[1]}));
    return traced<bool, has_line<A, B>>(result);
}

template <class A, class B> auto order(quern_opcode opcode, const A& a, const B& b) {
    static_assert(!is_complex_v<Common<A, B>>, "complex numbers have no order");
    return compare(opcode, a, b);
}

/// A complex value times or over a real one.
template <class Z, class X> auto scaled(quern_opcode opcode, const Z& z, const X& x) {
    using T = Common<Z, X>;
    const auto factor = parts_as<Real<T>>(x)[0];
    return Traced<T, has_line<Z, X>>(
        each_part(parts_as<T>(z), [&](Node part) { return arithmetic(opcode, part, factor); }));
}

inline std::array<Node, 2> complex_product(std::array<Node, 2> a, std::array<Node, 2> b) {
    const auto times = [](Node x, Node y) { return arithmetic(QUERN_OP_MULTIPLY, x, y); };
    const std::array terms{times(a[0], b[0]), times(a[1], b[1]), times(a[0], b[1]),
                           times(a[1], b[0])};
    return {arithmetic(QUERN_OP_SUBTRACT, terms[0], terms[1]),
            arithmetic(QUERN_OP_ADD, terms[2], terms[3])};
}

/// The divisor is scaled to about 1 first, so that its square neither overflows nor vanishes.
inline std::array<Node, 2> complex_quotient(std::array<Node, 2> a, std::array<Node, 2> b) {
    const auto dtype = type_of(b[0]).scalar;
    const auto size =
        each_part(b, [&](Node x) { return lanewise(QUERN_OP_MATH, dtype, {x}, "fabs"); });
    const auto scale = lanewise(QUERN_OP_MATH, dtype, {size[0], size[1]}, "fmax");
    const auto over = [](std::array<Node, 2> z, Node divisor) {
        return each_part(z, [&](Node x) { return arithmetic(QUERN_OP_DIVIDE, x, divisor); });
    };
    const auto unit = over(b, scale);
    const std::array conjugate{unit[0], lanewise(QUERN_OP_NEGATE, dtype, {unit[1]})};
    const auto norm = complex_product(unit, conjugate)[0];
    return over(complex_product(over(a, scale), conjugate), norm);
}

template <class Value> auto unary(quern_opcode opcode, const Value& value) {
    return TracedOf<Value>(each_part(
        value.parts(), [&](Node part) { return lanewise(opcode, type_of(part).scalar, {part}); }));
}

} // namespace detail

template <class A, class B>
    requires Operands<A, B>
auto operator*(const A& a, const B& b) {
    using namespace detail;
    using T = Common<A, B>;
    if constexpr (!is_complex_v<T>)
        return numeric(QUERN_OP_MULTIPLY, a, b);
    else if constexpr (!is_complex_v<ElementOf<B>>)
        return scaled(QUERN_OP_MULTIPLY, a, b);
    else if constexpr (!is_complex_v<ElementOf<A>>)
        return scaled(QUERN_OP_MULTIPLY, b, a);
    else {
        const auto left = parts_as<T>(a);
        return Traced<T, has_line<A, B>>(complex_product(left, parts_as<T>(b)));
    }
}

template <class A, class B>
    requires Operands<A, B>
auto operator/(const A& a, const B& b) {
    using namespace detail;
    using T = Common<A, B>;
    if constexpr (!is_complex_v<T>)
        return numeric(QUERN_OP_DIVIDE, a, b);
    else if constexpr (!is_complex_v<ElementOf<B>>)
        return scaled(QUERN_OP_DIVIDE, a, b);
    else {
        const auto left = parts_as<T>(a);
        return Traced<T, has_line<A, B>>(complex_quotient(left, parts_as<T>(b)));
    }
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define QUERN_KERNEL_OPERATOR(symbol, kind, opcode, first, second)                                 \
    template <class A, class B>                                                                    \
        requires Operands<A, B>                                                                    \
    auto operator symbol(const A& a, const B& b) {                                                 \
        return detail::kind(QUERN_OP_##opcode, first, second);                                     \
    }
// NOLINTEND(bugprone-macro-parentheses)
QUERN_KERNEL_OPERATOR(+, numeric, ADD, a, b)
QUERN_KERNEL_OPERATOR(-, numeric, SUBTRACT, a, b)
QUERN_KERNEL_OPERATOR(%, integral, REMAINDER, a, b)
QUERN_KERNEL_OPERATOR(<<, integral, SHIFT_LEFT, a, b)
QUERN_KERNEL_OPERATOR(>>, integral, SHIFT_RIGHT, a, b)
QUERN_KERNEL_OPERATOR(&, bitwise, AND, a, b)
QUERN_KERNEL_OPERATOR(|, bitwise, OR, a, b)
QUERN_KERNEL_OPERATOR(^, bitwise, XOR, a, b)
QUERN_KERNEL_OPERATOR(&&, logical, AND, a, b)
QUERN_KERNEL_OPERATOR(||, logical, OR, a, b)
QUERN_KERNEL_OPERATOR(==, compare, EQUAL, a, b)
QUERN_KERNEL_OPERATOR(!=, compare, NOT_EQUAL, a, b)
QUERN_KERNEL_OPERATOR(<, order, LESS, a, b)
QUERN_KERNEL_OPERATOR(<=, order, LESS_EQUAL, a, b)
QUERN_KERNEL_OPERATOR(>, order, LESS, b, a)
QUERN_KERNEL_OPERATOR(>=, order, LESS_EQUAL, b, a)
#undef QUERN_KERNEL_OPERATOR

template <TracedValue Value> auto operator-(const Value& value) {
    static_assert(!std::is_same_v<detail::ElementOf<Value>, bool>, "bool is no number: use !");
    return detail::unary(QUERN_OP_NEGATE, value);
}

template <TracedValue Value> auto operator~(const Value& value) {
    static_assert(detail::is_integer<detail::ElementOf<Value>>, "~ is for integers");
    return detail::unary(QUERN_OP_NOT, value);
}

template <TracedValue Value> auto operator!(const Value& value) {
    static_assert(std::is_same_v<detail::ElementOf<Value>, bool>, "! is for bool: compare first");
    return detail::unary(QUERN_OP_NOT, value);
}

/// `condition ? a : b`, but both sides are evaluated. Two numbers give the type of the first.
template <TracedValue Condition, KernelValue A, KernelValue B>
auto select(const Condition& condition, const A& a, const B& b) {
    using namespace detail;
    static_assert(std::is_same_v<ElementOf<Condition>, bool>, "select's condition must be bool");
    using T = Common<A, B>;
    auto parts = parts_as<T>(a);
    const auto others = parts_as<T>(b);
    for (std::size_t i = 0; i < parts.size(); ++i)
        parts[i] =
            lanewise(QUERN_OP_SELECT, part_dtype<T>(), {condition.node(), parts[i], others[i]});
    return Traced<T, has_line<Condition, A, B>>(parts);
}

// Something that `=` works on gets the compound assignments too.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define QUERN_KERNEL_ASSIGNMENT(symbol)                                                            \
    template <class Target, KernelValue Value>                                                     \
        requires TracedValue<std::remove_cvref_t<Target>>                                          \
    void operator symbol##=(Target&& target, const Value& value) {                                 \
        constexpr bool may_change = std::is_assignable_v<Target, Value>;                           \
        static_assert(may_change, "what changes is declared as Var<T>, Out or InOut");             \
        const auto result = target symbol value;                                                   \
        if constexpr (may_change) std::forward<Target>(target) = result;                           \
    }
// NOLINTEND(bugprone-macro-parentheses)
QUERN_KERNEL_ASSIGNMENT(+)
QUERN_KERNEL_ASSIGNMENT(-)
QUERN_KERNEL_ASSIGNMENT(*)
QUERN_KERNEL_ASSIGNMENT(/)
QUERN_KERNEL_ASSIGNMENT(%)
QUERN_KERNEL_ASSIGNMENT(&)
QUERN_KERNEL_ASSIGNMENT(|)
QUERN_KERNEL_ASSIGNMENT(^)
QUERN_KERNEL_ASSIGNMENT(<<)
QUERN_KERNEL_ASSIGNMENT(>>)
#undef QUERN_KERNEL_ASSIGNMENT

} // namespace quern::kernel
