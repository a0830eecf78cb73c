// The values that a kernel computes with.
#pragma once

#include <quern/kernel/trace.hpp>

#include <utility>

namespace quern::kernel {

/// The element of `Int`.
struct index_type {};

template <class T, bool IsLine> class Traced;

/// One value in each thread: bool, an integer, float, double or std::complex. It never changes.
template <class T> using Expr = Traced<T, false>;
/// Several neighbouring values in each thread, which are loaded, stored and computed on together.
template <class T> using Line = Traced<T, true>;
/// The integer for positions and sizes. It has 64 bits where a launch needs them and may have 32
/// elsewhere, so it holds anything up to twice the largest buffer, grid or Int argument.
using Int = Expr<index_type>;

template <class T>
concept TracedValue = requires { typename T::TracedElement; };
template <class T>
concept Literal = std::is_arithmetic_v<T> || is_complex_v<T>;
template <class T>
concept KernelValue = TracedValue<T> || Literal<T>;

namespace detail {

template <class...> inline constexpr bool never = false;

template <class T>
inline constexpr bool is_integer = std::is_integral_v<T> && !std::is_same_v<T, bool>;
template <> inline constexpr bool is_integer<index_type> = true;

template <class T> struct RealOf {
    using type = T;
};
template <class T> struct RealOf<std::complex<T>> {
    using type = T;
};
/// The type of a complex number's parts; any other type itself.
template <class T> using Real = typename RealOf<T>::type;

template <class T> constexpr DType part_dtype() {
    if constexpr (std::is_same_v<T, index_type>)
        return ir::index_dtype;
    else
        return dtype_of<Real<T>>;
}

/// A complex value is recorded as two real ones.
template <class T> using Parts = std::array<Node, is_complex_v<T> ? 2 : 1>;

template <class T> struct Describe {
    using Element = T;
    static constexpr bool is_line = false;
};
template <TracedValue T> struct Describe<T> {
    using Element = typename T::TracedElement;
    static constexpr bool is_line = T::is_line;
};
template <class T> using ElementOf = typename Describe<T>::Element;
template <class... T>
inline constexpr bool has_line = std::disjunction_v<std::bool_constant<Describe<T>::is_line>...>;
/// Expr<float> for float, and a traced type itself.
template <class T> using TracedOf = Traced<ElementOf<T>, has_line<T>>;

/// Whether a value turns into a T without a cast.
template <class T, class Value> constexpr bool converts_to() {
    using From = ElementOf<Value>;
    if constexpr (Literal<Value>)
        return is_complex_v<T> || std::is_integral_v<From> ||
               (std::is_floating_point_v<T> && !is_complex_v<From>);
    else
        return std::is_same_v<From, T> || std::is_same_v<From, Real<T>> ||
               (std::is_same_v<T, index_type> && is_integer<From>);
}

/// Throws for a C++ integer that the integer type T cannot hold. Where only its bits count, as in
/// `x & ~7`, they may be those of either sign.
template <class T, class Value> void require_fit(const Value& value, bool only_bits_count = false) {
    if constexpr (std::is_integral_v<Value> && std::is_integral_v<T> && is_integer<T>) {
        const bool bits_fit = std::in_range<std::make_signed_t<T>>(+value) ||
                              std::in_range<std::make_unsigned_t<T>>(+value);
        if (only_bits_count ? !bits_fit : !std::in_range<T>(+value))
            throw InvalidArgument("a kernel takes {} as {}, which cannot hold it: use a wider type",
                                  +value, dtype_of<T>);
    }
}

template <class T, class Value> Parts<T> parts_as(const Value& value) {
    static_assert(converts_to<T, Value>(), "these types do not mix in a kernel: use cast<T>(x)");
    require_fit<T>(value, true);
    constexpr auto dtype = part_dtype<T>();
    if constexpr (Literal<Value> && is_complex_v<T>)
        return {constant(dtype, std::real(value)), constant(dtype, std::imag(value))};
    else if constexpr (Literal<Value>)
        return {constant(dtype, value)};
    else if constexpr (is_complex_v<ElementOf<Value>>)
        return value.parts();
    else if constexpr (is_complex_v<T>)
        return {value.parts()[0], widen(constant(dtype, 0), type_of(value.parts()[0]).lanes)};
    else
        return {converted(value.parts()[0], dtype)};
}

template <class Nodes, class Function> Nodes each_part(Nodes parts, const Function& function) {
    for (auto& part : parts) part = function(part);
    return parts;
}

} // namespace detail

template <class T, bool IsLine> class Traced {
public:
    using TracedElement = T;
    static constexpr bool is_line = IsLine;

    explicit Traced(detail::Parts<T> parts) : parts_(parts) {}
    /// A copy of a variable is its value at that moment.
    Traced(const Traced& other) : parts_(other.parts()) {}
    /// From a number, or a value that needs no cast. A single one fills a line of the kernel's
    /// width.
    template <KernelValue Value>
        requires(!std::is_base_of_v<Traced, Value>)
    Traced(const Value& value) : parts_(detail::parts_as<T>(value)) {
        static_assert(IsLine || !detail::has_line<Value>,
                      "a Line is several values: take sum(x) or x[k]");
        if constexpr (IsLine && !detail::has_line<Value>)
            parts_ = detail::each_part(parts_, [](auto part) {
                return detail::widen(part, detail::Trace::current().line_width());
            });
    }
    ~Traced() = default;

    Traced& operator=(const Traced&) = delete; // what changes is declared as Var<T>, Out or InOut

    template <class U = T> explicit operator bool() const {
        static_assert(detail::never<U>,
                      "a traced value is not known in C++: use when(...) or select(...)");
        return false;
    }

    int width() const
        requires IsLine
    {
        detail::Trace::current().crosses_lanes = true;
        return detail::type_of(parts_[0]).lanes;
    }
    Expr<T> operator[](int lane) const
        requires IsLine
    {
        detail::Trace::current().crosses_lanes = true;
        return Expr<T>(
            detail::each_part(parts(), [&](auto part) { return detail::lane_of(part, lane); }));
    }

    detail::Parts<T> parts() const { return detail::each_part(parts_, detail::read); }
    detail::Node node() const
        requires(!is_complex_v<T>)
    {
        return parts()[0];
    }

protected:
    const detail::Parts<T>& unread_parts() const { return parts_; }

private:
    detail::Parts<T> parts_;
};

namespace detail {

template <class T, bool IsLine> Traced<T, IsLine> traced(Node node) {
    return Traced<T, IsLine>(Parts<T>{node});
}

template <class A, class B> auto common_element() {
    if constexpr (Literal<A> && TracedValue<B>)
        return common_element<B, A>();
    else if constexpr (is_complex_v<B> && std::is_floating_point_v<ElementOf<A>>)
        return std::complex<ElementOf<A>>{};
    else if constexpr (Literal<B> || converts_to<ElementOf<A>, B>())
        return ElementOf<A>{};
    else
        return ElementOf<B>{};
}
/// A number takes the other side's type. Of traced types, only real and complex mix, and integers
/// with Int.
template <class A, class B> using Common = decltype(common_element<A, B>());

} // namespace detail

/// Converts as C does, except that floating point to integer saturates, with NaN giving 0.
template <class To, TracedValue Value> auto cast(const Value& value) {
    using Target = detail::ElementOf<To>;
    using From = detail::ElementOf<Value>;
    static_assert(is_complex_v<Target> || !is_complex_v<From>, "take real(z), imag(z) or abs(z)");
    const auto parts = detail::each_part(value.parts(), [](auto part) {
        return detail::converted(part, detail::part_dtype<Target>());
    });
    using Source = std::conditional_t<is_complex_v<From>, Target, detail::Real<Target>>;
    return Traced<Target, Value::is_line>(Traced<Source, Value::is_line>(parts));
}

/// The same bits as another type of the same size.
template <class To, TracedValue Value> auto bit_cast(const Value& value) {
    static_assert(std::is_arithmetic_v<To> && sizeof(To) == sizeof(detail::ElementOf<Value>),
                  "bit_cast needs two real types of one size");
    return detail::traced<To, Value::is_line>(
        detail::lanewise(QUERN_OP_BITCAST, dtype_of<To>, {value.node()}));
}

/// A line from its lanes.
template <class T> Line<T> make_line(const std::vector<Expr<T>>& lanes) {
    detail::Trace::current().crosses_lanes = true;
    detail::Parts<T> parts;
    for (std::size_t part = 0; part < parts.size(); ++part) {
        std::vector<detail::Node> nodes;
        nodes.reserve(lanes.size());
        for (const auto& lane : lanes) nodes.push_back(lane.parts()[part]);
        parts[part] = detail::pack(nodes);
    }
    return Line<T>(parts);
}

/// A line of `width` equal lanes.
template <class T> Line<T> splat(const Expr<T>& value, int width) {
    return Line<T>(
        detail::each_part(value.parts(), [&](auto part) { return detail::widen(part, width); }));
}

} // namespace quern::kernel
