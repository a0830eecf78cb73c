#include "cpu/highway/kernels.hpp"
#include "cpu/highway/plans.hpp"

namespace quern::highway {
namespace {

/// The two operands as rows of equal length, made as long as their strides allow.
struct PairedRows {
    Index length = 1;
    Index x_stride = 1;
    Index y_stride = 1;
    Shape outer;
    Shape x_outer_strides;
    Shape y_outer_strides;
};

PairedRows paired_rows(Operand x, Operand y) {
    std::vector<std::size_t> axes;
    for (std::size_t axis = 0; axis < y.rank(); ++axis)
        if (y.extent(axis) != 1) axes.push_back(axis);
    std::ranges::sort(axes, {}, [&](std::size_t axis) { return -std::abs(y.stride(axis)); });
    PairedRows rows;
    for (const auto axis : axes) {
        const bool continues = rows.x_stride == x.stride(axis) * x.extent(axis) &&
                               rows.y_stride == y.stride(axis) * y.extent(axis);
        if (!continues && rows.length != 1) {
            rows.outer.push_back(std::exchange(rows.length, 1));
            rows.x_outer_strides.push_back(rows.x_stride);
            rows.y_outer_strides.push_back(rows.y_stride);
        }
        rows.length *= y.extent(axis);
        rows.x_stride = x.stride(axis);
        rows.y_stride = y.stride(axis);
    }
    return rows;
}

template <class T> class Axpy final : public Plan {
    using Real = decltype(std::real(T{}));

public:
    Axpy(const Request& request, InstructionSet set)
        : kernels_(kernels_for<Real>(set)), rows_(paired_rows(request.input(0), request.output(0))),
          size_(request.output(0).size()) {}

    void run(const Call& call) const override {
        const T alpha = call.scalar<T>(2, T(1));
        const T* const x = call.input(0).data<T>();
        T* const y = call.output(0).data<T>();
        // What fits in one core's cache is done before another thread has woken.
        if (size_ <= 2 * piece_size) return update(alpha, x, y, 0, size_);
        const Index pieces = (size_ + piece_size - 1) / piece_size;
        call.host().parallel_for(pieces, [&](Index piece) {
            update(alpha, x, y, piece * piece_size, std::min((piece + 1) * piece_size, size_));
            call.report(static_cast<double>(piece) / static_cast<double>(pieces));
        });
    }

private:
    static constexpr Index piece_size = (Index{256} << 10) / sizeof(T);

    void update(T alpha, const T* x, T* y, Index begin, Index end) const {
        while (begin < end) {
            const Index row = begin / rows_.length;
            const Index first = begin % rows_.length;
            const Index count = std::min(rows_.length - first, end - begin);
            update_row(
                alpha,
                x + offset_of(row, rows_.outer, rows_.x_outer_strides) + first * rows_.x_stride,
                y + offset_of(row, rows_.outer, rows_.y_outer_strides) + first * rows_.y_stride,
                count);
            begin += count;
        }
    }

    void update_row(T alpha, const T* x, T* y, Index count) const {
        if (rows_.x_stride != 1 || rows_.y_stride != 1) {
            for (Index i = 0; i < count; ++i)
                y[i * rows_.y_stride] += alpha * x[i * rows_.x_stride];
        } else if constexpr (is_complex_v<T>) {
            kernels_.complex_axpy(alpha.real(), alpha.imag(), reinterpret_cast<const Real*>(x),
                                  reinterpret_cast<Real*>(y), static_cast<std::size_t>(2 * count));
        } else {
            kernels_.axpy(alpha, x, y, static_cast<std::size_t>(count));
        }
    }

    Kernels<Real> kernels_;
    PairedRows rows_;
    Index size_;
};

} // namespace

std::unique_ptr<Plan> plan_axpy(const Request& request, InstructionSet set) {
    return visit_inexact(request.dtype(), [&]<class T>(T) -> std::unique_ptr<Plan> {
        return std::make_unique<Axpy<T>>(request, set);
    });
}

} // namespace quern::highway
