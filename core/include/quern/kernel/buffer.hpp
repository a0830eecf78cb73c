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
        return extents_[checked(axis)];
    }
    Int stride(int axis) const
        requires(Rank > 0)
    {
        return strides_[checked(axis)];
    }
    template <KernelValue... Others>
    auto operator()(const Subscript& first, const Others&... others) const
        requires(Rank > 0)
    {
        static_assert(sizeof...(Others) + 1 == Rank, "a view takes one index for each axis");
        if constexpr (sizeof...(Others) + 1 == Rank)
            return cell<false>(address({first, Subscript(others)...}, 1));
        else // so that no second error follows
            return cell<false>({memory_, first.index, 1, first.place});
    }
    /// Neighbours along the last axis, whose stride must be 1. The last index and the other strides
    /// are multiples of `lanes`.
    auto line(const std::array<Subscript, Rank>& at, int lanes) const
        requires(Rank > 0)
    {
        return cell<true>(address(at, lanes));
    }

    /// The view at one index of the first axis.
    auto operator[](const Subscript& at) const
        requires(Rank > 1)
    {
        check(at.index, 0, at.place);
        return Buffer<T, Rank - 1, Access>(memory_, count_or_first_ + at.index * strides_[0],
                                           {extents_.begin() + 1, extents_.end()},
                                           {strides_.begin() + 1, strides_.end()});
    }
    auto operator[](const Subscript& at) const
        requires(Rank == 1)
    {
        return (*this)(at);
    }
    Buffer transposed() const
        requires(Rank == 2)
    {
        return {memory_, count_or_first_, {extents_[1], extents_[0]}, {strides_[1], strides_[0]}};
    }
    /// The same view, for a kernel that is launched only where the last stride is 1. Knowing that
    /// lets `cpu` load neighbours together.
    Buffer with_unit_stride() const
        requires(Rank > 0)
    {
        std::vector<Int> strides(strides_.begin(), strides_.end() - 1);
        strides.emplace_back(1);
        return {memory_, count_or_first_, extents_, strides};
    }

    detail::Address<Element> address(const Subscript& at, int lanes) const
        requires(Rank == 0 && !is_lined)
    {
        return {memory_, at.index, lanes, at.place};
    }
    detail::Address<Element> address(const std::array<Subscript, Rank>& at, int lanes) const
        requires(Rank > 0)
    {
        std::vector<Int> sums{count_or_first_};
        for (int axis = 0; axis < Rank; ++axis) {
            check(at[axis].index, axis, at[0].place);
            sums.push_back(sums.back() + at[axis].index * strides_[axis]);
        }
        if (lanes > 1) check(at.back().index + (lanes - 1), Rank - 1, at[0].place);
        return {memory_, sums.back(), lanes, at[0].place};
    }

private:
    template <class, int, int> friend class Buffer;

    Buffer(detail::Node memory, const Int& first, std::vector<Int> extents,
           std::vector<Int> strides)
        : memory_(memory), count_or_first_(first), extents_(std::move(extents)),
          strides_(std::move(strides)) {}

    static int width() { return is_lined ? detail::Trace::current().line_width() : 1; }

    static int checked(int axis) {
        if (axis < 0 || axis >= Rank)
            throw InvalidArgument("a view of rank {} has no axis {}", Rank, axis);
        return axis;
    }
    void check(const Int& index, int axis, ir::Place place) const {
        detail::emit(QUERN_OP_CHECK_INDEX, {}, {index.node(), extents_[axis].node()}, 0, place);
    }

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

/// Begins `target = source.line(at, lanes)`, for a line of a Shared array. With CUDA from sm_80, a
/// line of 4, 8 or 16 bytes then travels while the thread goes on. No thread may touch the target
/// until this one has awaited it.
template <class T, int Rank>
void begin_copy(const Cell<T, true>& target, const In<T, Rank>& source,
                const std::conditional_t<Rank == 0, Subscript, std::array<Subscript, Rank>>& at) {
    constexpr int words = detail::Address<T>::words;
    const auto& to = target.address();
    const auto from = source.address(at, to.width);
    detail::emit(QUERN_OP_COPY, {detail::Stored<T>::word, to.width * words},
                 {to.memory, (to.first * words).node(), from.memory, (from.first * words).node()},
                 0, to.place);
}

/// Makes a batch of the copies that this thread has begun since the last call, and waits for all
/// but the latest `pending` batches. Other threads see them after a barrier.
inline void await_copies(int pending = 0, ir::Place place = ir::Place::here()) {
    detail::emit(QUERN_OP_AWAIT_COPIES, {}, {}, static_cast<std::uint64_t>(pending), place);
}

} // namespace quern::kernel
