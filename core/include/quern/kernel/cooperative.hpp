// 16 x 16 matrices that a subgroup holds and multiplies together: on tensor cores where the device
// has them, and in plain arithmetic elsewhere. See docs/portable-matmul.md.
#pragma once

#include <quern/kernel/group.hpp>
#include <quern/kernel/memory.hpp>

namespace quern::kernel {

/// The rows and the columns of a cooperative matrix.
inline constexpr int matrix_size = 16;

enum class Order : std::uint8_t { row_major, column_major };

/// Whether this kernel multiplies half and bfloat in tensor cores. That takes CUDA from sm_80, and
/// a multiple of 32 threads along axis 0.
inline bool uses_tensor_cores() {
    const auto builder = bridge::widened(&detail::Trace::current().builder());
    return builder.has_tensor_cores != 0 && subgroup_size() == 32;
}

template <class Value = float> class Accumulator;

namespace detail {

/// The sums that one thread holds: where its rows cross its columns, which come in pairs.
struct MatrixShare {
    int threads_across = std::min(subgroup_size(), 4);
    int threads_down = subgroup_size() / threads_across;
    int rows = matrix_size / threads_down;
    int columns = matrix_size / threads_across;

    Int row(int i) const {
        return (subgroup_lane() >> std::countr_zero(static_cast<unsigned>(threads_across))) +
               i * threads_down;
    }
    Int column(int j) const {
        return (subgroup_lane() & (threads_across - 1)) * 2 + (j / 2 * 2 * threads_across + j % 2);
    }
    /// The order of QUERN_OP_MATRIX_MULTIPLY's lanes.
    int position(int i, int j) const { return (j / 2 * rows + i) * 2 + j % 2; }
};

/// Where a matrix lies in a shared array.
struct MatrixPlace {
    Subscript first;
    Int stride;
    Order order;

    Subscript operator()(const Int& row, const Int& column) const {
        const auto offset =
            order == Order::row_major ? row * stride + column : column * stride + row;
        return {first.index + offset, first.place};
    }
};

template <class T, bool IsRight> class Factor {
    using Value = typename Stored<T>::Value;
    static_assert(std::is_floating_point_v<Value>,
                  "the factors of a cooperative product are half, bfloat, float or double");

public:
    /// Undefined until it is filled or loaded.
    Factor() {
        if (!std::is_same_v<T, Value> && uses_tensor_cores())
            words_.emplace(splat<std::uint32_t>(0, 4));
    }
    Factor(const Factor&) = delete;
    Factor& operator=(const Factor&) = delete;
    ~Factor() = default;

    /// Sets every element to `value`, rounded to T. It is the same in the whole subgroup.
    void fill(const Expr<Value>& value) {
        const auto word = Stored<T>::encode(value.node());
        if (words_)
            *words_ = traced<std::uint32_t, false>(converted(word, u32)) * 0x10001;
        else
            set_terms([&](const Int&, const Int&) {
                return traced<Value, false>(Stored<T>::decode(word));
            });
    }

    /// Takes the matrix that begins at `tile[first]`, with `stride` from one row to the next, or in
    /// column-major order from one column to the next. Both are multiples of 8, and the same in the
    /// whole subgroup.
    void load(const Shared<T>& tile, const Subscript& first, const Int& stride,
              Order order = Order::row_major) {
        emit(QUERN_OP_CHECK_INDEX, {}, {((first.index | stride) & 7).node(), Int(1).node()}, 0,
             first.place);
        if (!words_) {
            const MatrixPlace place{first, stride, order};
            return set_terms(
                [&](const Int& row, const Int& column) { return tile[place(row, column)]; });
        }
        const int form = (IsRight ? QUERN_FACTOR_RIGHT : 0) |
                         (order == Order::column_major ? QUERN_FACTOR_COLUMN_MAJOR : 0);
        *words_ = traced<std::uint32_t, true>(emit(
            QUERN_OP_MATRIX_LOAD, {u32, 4},
            {tile[first].address().memory, first.index.node(), stride.node()}, form, first.place));
    }

private:
    template <class> friend class kernel::Accumulator;

    static int count() { return IsRight ? MatrixShare().columns : MatrixShare().rows; }

    template <class Element> void set_terms(const Element& element) {
        const MatrixShare share;
        loop(matrix_size, [&](const Int& k) {
            for (int i = 0; i < count(); ++i)
                terms_[k * count() + i] =
                    IsRight ? element(k, share.column(i)) : element(share.row(i), k);
        });
    }
    /// Element k of the thread's i-th row, or on the right of its i-th column.
    Expr<Value> term(int i, const Int& k) const { return terms_[k * count() + i]; }

    /// The first is for tensor cores, and the second for plain arithmetic.
    std::optional<Var<Line<std::uint32_t>>> words_;
    Array<Value> terms_{matrix_size * count()};
};

} // namespace detail

template <class T> using LeftFactor = detail::Factor<T, false>;
template <class T> using RightFactor = detail::Factor<T, true>;

/// The sum of products, at first zero: float for factors of half, bfloat or float, and double for
/// those of double.
template <class Value> class Accumulator {
public:
    Accumulator() : sums_(static_cast<std::size_t>(share_.rows) * share_.columns) {}

    void fill(const Expr<Value>& value) {
        for (auto& sum : sums_) sum = value;
    }

    /// As a factor's, but `first` and `stride` may be any numbers.
    template <class T>
    void load(const Shared<T>& tile, const Subscript& first, const Int& stride,
              Order order = Order::row_major) {
        const detail::MatrixPlace place{first, stride, order};
        for (int i = 0; i < share_.rows; ++i)
            for (int j = 0; j < share_.columns; ++j)
                sums_[share_.position(i, j)] = tile[place(share_.row(i), share_.column(j))];
    }

    /// Adds a·b. The order of the terms, and how their sums are rounded, are the device's.
    template <class T>
    void add_product(const LeftFactor<T>& a, const RightFactor<T>& b,
                     ir::Place place = ir::Place::here()) {
        static_assert(std::is_same_v<typename detail::Stored<T>::Value, Value>,
                      "factors of double need an Accumulator<double>, and others one of float");
        if (a.words_ && b.words_) {
            const auto before = make_line<Value>({sums_.begin(), sums_.end()});
            const auto after = detail::traced<Value, true>(
                detail::emit(QUERN_OP_MATRIX_MULTIPLY, {f32, 8},
                             {a.words_->node(), b.words_->node(), before.node()},
                             std::is_same_v<T, bfloat>, place));
            for (int lane = 0; lane < after.width(); ++lane) sums_[lane] = after[lane];
            return;
        }
        loop(matrix_size, [&](const Int& k) {
            for (int i = 0; i < share_.rows; ++i)
                for (int j = 0; j < share_.columns; ++j)
                    sums_[share_.position(i, j)] += a.term(i, k) * b.term(j, k);
        });
    }

    /// Other threads see it after a barrier.
    template <class T>
    void store(const Shared<T>& tile, const Subscript& first, const Int& stride,
               Order order = Order::row_major) const {
        const detail::MatrixPlace place{first, stride, order};
        for_each_pair([&](const Int& row, const Int& column, const Line<Value>& pair) {
            for (const int lane : {0, 1}) tile[place(row, column + lane)] = pair[lane];
        });
    }

    /// Calls `visit(Int row, Int column, Line<Value> pair)` for each pair of neighbours in a row
    /// that this thread holds. The column is even.
    template <class Visit> void for_each_pair(const Visit& visit) const {
        for (int i = 0; i < share_.rows; ++i)
            for (int j = 0; j < share_.columns; j += 2) {
                const int at = share_.position(i, j);
                visit(share_.row(i), share_.column(j),
                      make_line<Value>({sums_[at], sums_[at + 1]}));
            }
    }

private:
    detail::MatrixShare share_;
    std::vector<Var<Value>> sums_;
};

} // namespace quern::kernel
