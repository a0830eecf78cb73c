// Elements of buffers and arrays: loads, stores and atomics.
#pragma once

#include <quern/kernel/flow.hpp>
#include <quern/kernel/storage_types.hpp>
#include <quern/shape.hpp>

#include <optional>

namespace quern::kernel {

/// An index, with the place in the C++ where it is used, for checked mode's reports.
struct Subscript {
    template <KernelValue Value>
    Subscript(const Value& value, ir::Place where = ir::Place::here())
        : index(value), place(where) {}

    Int index;
    ir::Place place;
};

namespace detail {

/// `width` neighbouring elements of type T, from element `first` on.
template <class T> struct Address {
    using Value = typename Stored<T>::Value;
    static constexpr int words = is_complex_v<Value> ? 2 : 1;

    Node memory;
    Int first;
    int width;
    Place place;
    /// Where the line may reach past the end: the number of elements.
    std::optional<Int> limit;

    Parts<Value> load() const {
        const Type type{Stored<T>::word, width * words};
        check_width(type.lanes);
        const auto whole = [&] {
            return emit(QUERN_OP_LOAD, type, {memory, (first * words).node()}, 0, place);
        };
        Node line;
        if (limit) {
            // Lanes past the end repeat the last element.
            const auto variable =
                emit(QUERN_OP_VARIABLE, type, {widen(constant(type.scalar, 0), type.lanes)});
            when(
                is_whole(), [&] { emit(QUERN_OP_SET, {}, {variable, whole()}); },
                [&] {
                    std::vector<Node> lanes(type.lanes);
                    for (int lane = 0; lane < type.lanes; ++lane) {
                        const auto element =
                            lane < words ? first : min(first + lane / words, *limit - 1);
                        lanes[lane] =
                            emit(QUERN_OP_LOAD, type.lane(),
                                 {memory, (element * words + lane % words).node()}, 0, place);
                    }
                    emit(QUERN_OP_SET, {}, {variable, pack(lanes)});
                });
            line = read(variable);
        } else {
            line = whole();
        }
        if constexpr (words == 1) {
            return {Stored<T>::decode(line)};
        } else {
            std::array<std::vector<Node>, 2> parts;
            for (int lane = 0; lane < type.lanes; ++lane)
                parts[lane % 2].push_back(lane_of(line, lane));
            return {pack(parts[0]), pack(parts[1])};
        }
    }

    void store(Parts<Value> parts) const {
        parts = each_part(parts, [&](Node part) { return Stored<T>::encode(widen(part, width)); });
        auto line = parts[0];
        if constexpr (words == 2) {
            std::vector<Node> lanes(2 * static_cast<std::size_t>(width));
            for (int lane = 0; lane < 2 * width; ++lane)
                lanes[lane] = lane_of(parts[lane % 2], lane / 2);
            line = pack(lanes);
        }
        const auto write = [&](int lane, Node value) {
            emit(QUERN_OP_STORE, {}, {memory, (first * words + lane).node(), value}, 0, place);
        };
        if (!limit) return write(0, line);
        when(
            is_whole(), [&] { write(0, line); },
            [&] {
                for (int lane = 0; lane < (width - 1) * words; ++lane)
                    when(lane < words || first + lane / words < *limit,
                         [&] { write(lane, lane_of(line, lane)); });
            });
    }

    Expr<bool> is_whole() const { return first + width <= limit.value_or(first + width); }
};

} // namespace detail

/// `x[i]`: the value that is there at this moment, and a place to assign to. Once kept in a C++
/// variable, it is only the value.
template <class T, bool IsLine>
class Cell : public Traced<typename detail::Stored<T>::Value, IsLine> {
    using Value = typename detail::Stored<T>::Value;

public:
    explicit Cell(const detail::Address<T>& address)
        : Traced<Value, IsLine>(address.load()), address_(address) {}
    Cell(const Cell&) = default;
    ~Cell() = default;

    template <KernelValue Next> void operator=(const Next& next) && { store(next); }
    void operator=(const Cell& next) && {
        store(next);
    } // NOLINT(bugprone-unhandled-self-assignment)

    const detail::Address<T>& address() const { return address_; }

private:
    template <class Next> void store(const Next& next) const {
        static_assert(IsLine || !detail::has_line<Next>, "one element cannot take a Line");
        address_.store(detail::parts_as<Value>(next));
    }

    detail::Address<T> address_;
};

namespace detail {

template <class T, class... Values>
Expr<T> atomic(std::uint64_t kind, const Cell<T, false>& cell, const Values&... values) {
    static_assert(std::is_arithmetic_v<T> && sizeof(T) >= 4,
                  "atomics are for 32- and 64-bit numbers");
    const auto& at = cell.address();
    return traced<T, false>(emit(QUERN_OP_ATOMIC, {dtype_of<T>},
                                 {at.memory, at.first.node(), Expr<T>(values).node()...}, kind,
                                 at.place));
}

/// An array that the kernel declares. A copy is another name for the same elements.
template <class T, quern_opcode Opcode> class OwnArray {
public:
    explicit OwnArray(Index size, Place place = Place::here()) : size_(size) {
        if (size < 1) throw InvalidArgument("{}: an array needs at least one element", place);
        memory_ = emit(Opcode, {Stored<T>::word}, {}, size * Address<T>::words, place);
    }

    OwnArray(const OwnArray&) = default;
    ~OwnArray() = default;
    // In a traced loop, a swap would happen once and not in each turn.
    OwnArray& operator=(const OwnArray&) = delete; // to swap arrays, index the halves of one

    Index size() const { return size_; }
    Cell<T, false> operator[](const Subscript& at) const {
        return Cell<T, false>({memory_, at.index, 1, at.place});
    }
    /// `width` elements at once, from an index that is a multiple of it.
    Cell<T, true> line(const Subscript& at, int width) const {
        return Cell<T, true>({memory_, at.index, width, at.place});
    }

private:
    Node memory_;
    Index size_;
};

} // namespace detail

/// An array for the whole group, at first undefined: `Shared<float> tile(256)`.
template <class T> using Shared = detail::OwnArray<T, QUERN_OP_SHARED>;
/// An array for each thread, at first undefined. Where its indices are known while tracing, a
/// std::vector of Var is surer to stay in registers.
template <class T> using Array = detail::OwnArray<T, QUERN_OP_ARRAY>;

// Each changes an element of a buffer or a shared array in one step, and returns what was there.
#define QUERN_KERNEL_ATOMIC(name, kind)                                                            \
    template <class T, KernelValue Value>                                                          \
    Expr<T> name(const Cell<T, false>& cell, const Value& value) {                                 \
        static_assert(std::is_integral_v<T> || (kind) == QUERN_ATOMIC_ADD,                         \
                      "floating point has only atomic_add");                                       \
        return detail::atomic(kind, cell, value);                                                  \
    }
QUERN_KERNEL_ATOMIC(atomic_add, QUERN_ATOMIC_ADD)
QUERN_KERNEL_ATOMIC(atomic_min, QUERN_ATOMIC_MIN)
QUERN_KERNEL_ATOMIC(atomic_max, QUERN_ATOMIC_MAX)
QUERN_KERNEL_ATOMIC(atomic_and, QUERN_ATOMIC_AND)
QUERN_KERNEL_ATOMIC(atomic_or, QUERN_ATOMIC_OR)
QUERN_KERNEL_ATOMIC(atomic_xor, QUERN_ATOMIC_XOR)
QUERN_KERNEL_ATOMIC(atomic_exchange, QUERN_ATOMIC_EXCHANGE)
#undef QUERN_KERNEL_ATOMIC

/// Stores `value` if the element equals `expected`.
template <std::integral T, KernelValue Expected, KernelValue Value>
Expr<T> atomic_compare_exchange(const Cell<T, false>& cell, const Expected& expected,
                                const Value& value) {
    return detail::atomic(QUERN_ATOMIC_COMPARE_EXCHANGE, cell, value, expected);
}

} // namespace quern::kernel
