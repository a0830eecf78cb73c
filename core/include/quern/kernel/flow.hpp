// Variables, branches and loops. Each body runs once, while the kernel is traced.
#pragma once

#include <quern/kernel/operators.hpp>

namespace quern::kernel {

/// A value that changes: Var<float>, Var<Int>, Var<Line<float>>. It copies like a plain variable.
template <class T> class Var : public detail::TracedOf<T> {
    using Value = detail::TracedOf<T>;

public:
    /// Zero.
    Var() : Var(0) {}
    template <KernelValue First> Var(const First& first) : Value(declare(Value(first))) {}
    /// Also in place of a move: std::swap assigns to what it has moved from.
    Var(const Var& other) : Value(declare(other)) {}
    ~Var() = default;

    // NOLINTBEGIN(bugprone-unhandled-self-assignment)
    Var& operator=(const Var& other) { return *this = Value(other); }
    // NOLINTEND(bugprone-unhandled-self-assignment)
    template <KernelValue Next> Var& operator=(const Next& next) {
        static_assert(Value::is_line || !detail::has_line<Next>, "this variable holds no Line");
        const auto parts = detail::parts_as<detail::ElementOf<T>>(next);
        for (std::size_t i = 0; i < parts.size(); ++i) {
            const auto variable = this->unread_parts()[i];
            detail::emit(QUERN_OP_SET, {},
                         {variable, detail::widen(parts[i], detail::type_of(variable).lanes)});
        }
        return *this;
    }
    Var& operator++() { return *this = *this + 1; }
    Var& operator--() { return *this = *this - 1; }
    Value operator++(int) { return std::exchange(*this, *this + 1); }
    Value operator--(int) { return std::exchange(*this, *this - 1); }

private:
    static auto declare(const Value& first) {
        return detail::each_part(first.parts(), [](detail::Node part) {
            return detail::emit(QUERN_OP_VARIABLE, detail::type_of(part), {part});
        });
    }
};

template <class T> Var(const Expr<T>&) -> Var<T>;
template <class T> Var(const Line<T>&) -> Var<Line<T>>;
template <Literal T> Var(T) -> Var<T>;

template <std::invocable Then>
void when(const Expr<bool>& condition, const Then& then, ir::Place place = ir::Place::here()) {
    detail::emit(QUERN_OP_IF, {}, {condition.node()}, 0, place);
    then();
    detail::emit(QUERN_OP_END);
}

template <std::invocable Then, std::invocable Otherwise>
void when(const Expr<bool>& condition, const Then& then, const Otherwise& otherwise,
          ir::Place place = ir::Place::here()) {
    when(
        condition,
        [&] {
            then();
            detail::emit(QUERN_OP_ELSE, {}, {}, 0, place);
            otherwise();
        },
        place);
}

/// The turns of a loop. The step is above 0.
struct Range {
    Int begin = 0;
    Int end;
    Int step = 1;
    /// How many turns the compiler should lay side by side, or 0 to leave that to it.
    int unroll = 0;
};

template <std::invocable<Int> Body>
void loop(const Range& range, const Body& body, ir::Place place = ir::Place::here()) {
    body(detail::traced<index_type, false>(detail::emit(
        QUERN_OP_FOR, {ir::index_dtype}, {range.begin.node(), range.end.node(), range.step.node()},
        static_cast<std::uint64_t>(std::max(range.unroll, 0)), place)));
    detail::emit(QUERN_OP_END);
}

/// From 0 up to `count`.
template <KernelValue Count, std::invocable<Int> Body>
void loop(const Count& count, const Body& body, ir::Place place = ir::Place::here()) {
    loop(Range{.end = count}, body, place);
}

/// Until `break_loop`.
template <std::invocable Body> void loop(const Body& body, ir::Place place = ir::Place::here()) {
    detail::emit(QUERN_OP_LOOP, {}, {}, 0, place);
    body();
    detail::emit(QUERN_OP_END);
}

/// Leaves the innermost loop.
inline void break_loop(ir::Place place = ir::Place::here()) {
    detail::emit(QUERN_OP_BREAK, {}, {}, 0, place);
}

/// `condition` is a function, since it is evaluated before each turn.
template <std::invocable Condition, std::invocable Body>
void loop_while(const Condition& condition, const Body& body, ir::Place place = ir::Place::here()) {
    loop(
        [&] {
            when(!condition(), [&] { break_loop(place); }, place);
            body();
        },
        place);
}

} // namespace quern::kernel
