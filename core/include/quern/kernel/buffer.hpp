// A kernel's parameters.
#pragma once

#include <quern/kernel/memory.hpp>

namespace quern::kernel {

namespace detail {

template <class T> struct Unlined {
    using type = T;
};
template <class T> struct Unlined<Line<T>> {
    using type = T;
};

inline Int index_parameter(std::string name) {
    return traced<index_type, false>(
        emit(QUERN_OP_PARAMETER, {ir::index_dtype}, {}, 0, {}, std::move(name)));
}

} // namespace detail

/// A tensor in a kernel. With Rank 0 it is any row-major tensor, and `x[i]` counts its elements, or
/// its lines if T is a Line. With another Rank it has that many axes and any strides, and is read
/// as `x(i, j)`.
template <class T, int Rank, int Access> class Buffer {
public:
    using Element = typename detail::Unlined<T>::type;
    static constexpr bool is_lined = !std::is_same_v<Element, T>;
    static_assert(!is_lined || Rank == 0, "a strided view has no lines");

    /// Declares the kernel's next parameters, in the order that the launcher passes them.
    explicit Buffer(const std::string& name)
        : memory_(
              detail::emit(QUERN_OP_BUFFER, {detail::Stored<Element>::word}, {}, Access, {}, name)),
          count_or_first_(detail::index_parameter(name + (Rank == 0 ? "_size" : "_first"))) {
        for (int axis = 0; axis < Rank; ++axis) {
            extents_.push_back(detail::index_parameter(message("{}_extent{}", name, axis)));
            strides_.push_back(detail::index_parameter(message("{}_stride{}", name, axis)));
        }
    }

    Int size() const
        requires(Rank == 0)
    {
        return (count_or_first_ + (width() - 1)) / width();
    }
    auto operator[](const Subscript& at) const
        requires(Rank == 0)
    {
        const bool may_be_partial = is_lined && detail::Trace::current().has_tail();
        return cell<is_lined>({memory_, at.index * width(), width(), at.place,
                               may_be_partial ? std::optional(count_or_first_) : std::nullopt});
    }
    /// `width` elements at once, from an index that is a multiple of it.
    auto line(const Subscript& at, int lanes) const
        requires(Rank == 0 && !is_lined)
    {
        return cell<true>({memory_, at.index, lanes, at.place});
    }

    Int extent(int axis) const
        requires(Rank > 0)
    {
        if (axis < 0 || axis >= Rank)
            throw InvalidArgument("a view of rank {} has no axis {}", Rank, axis);
        return extents_[axis];
    }
    template <KernelValue... Others>
    auto operator()(const Subscript& first, const Others&... others) const
        requires(Rank > 0)
    {
        static_assert(sizeof...(Others) + 1 == Rank, "a view takes one index for each axis");
        std::vector<Int> sums{count_or_first_};
        for (std::size_t axis = 0; const auto& index : {first.index, Int(others)...}) {
            detail::emit(QUERN_OP_CHECK_INDEX, {}, {index.node(), extents_[axis].node()}, 0,
                         first.place);
            sums.push_back(sums.back() + index * strides_[axis++]);
        }
        return cell<false>({memory_, sums.back(), 1, first.place});
    }

private:
    static int width() { return is_lined ? detail::Trace::current().line_width() : 1; }

    template <bool IsLine> static auto cell(const detail::Address<Element>& address) {
        if constexpr (Access == QUERN_ACCESS_READ)
            return Traced<typename detail::Stored<Element>::Value, IsLine>(address.load());
        else
            return Cell<Element, IsLine>(address);
    }

    detail::Node memory_;
    Int count_or_first_;
    std::vector<Int> extents_;
    std::vector<Int> strides_;
};

template <class T, int Rank = 0> using In = Buffer<T, Rank, QUERN_ACCESS_READ>;
/// Elements that the kernel does not write keep their values.
template <class T, int Rank = 0> using Out = Buffer<T, Rank, QUERN_ACCESS_WRITE>;
template <class T, int Rank = 0> using InOut = Buffer<T, Rank, QUERN_ACCESS_READ_WRITE>;

} // namespace quern::kernel
