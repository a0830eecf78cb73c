#include "tiled/plans.hpp"

namespace quern::tiled {
namespace {

/// Orders the axes by y's strides, so that neighbouring threads touch neighbouring elements, and
/// merges those that continue each other, since each further axis costs a division.
AxpyAxes merged_axes(Operand x, Operand y) {
    std::vector<std::size_t> order;
    for (std::size_t axis = 0; axis < y.rank(); ++axis)
        if (y.extent(axis) != 1) order.push_back(axis);
    std::ranges::sort(order, {}, [&](auto axis) { return std::abs(y.stride(axis)); });

    AxpyAxes axes;
    for (const auto axis : order) {
        const auto last = axes.rank - 1;
        if (last >= 0 && x.stride(axis) == axes.x_stride[last] * axes.extent[last] &&
            y.stride(axis) == axes.y_stride[last] * axes.extent[last]) {
            axes.extent[last] *= y.extent(axis);
            continue;
        }
        axes.extent[axes.rank] = y.extent(axis);
        axes.x_stride[axes.rank] = x.stride(axis);
        axes.y_stride[axes.rank++] = y.stride(axis);
    }
    return axes;
}

template <class T> class AxpyPlan final : public Plan {
public:
    explicit AxpyPlan(const Request& request)
        : axes_(merged_axes(request.input(0), request.output(0))),
          group_size_(std::min(elementwise_group_size, request.device().limits.max_group_size)),
          launch_size_(group_limit(request.device()) * group_size_),
          kernel_(compile(request,
                          axpy_source(request.context().dialect(), dtype_of<T>, group_size_))) {}

    void run(const Call& call) const override {
        const auto x = call.input(0);
        const auto y = call.output(0);
        const auto given = call.input(2);
        // Fetching alpha from the device would wait for the queue.
        const bool stays = given.is_present() && !given.is_on_host() && given.dtype() == y.dtype();
        const T alpha = stays ? T{} : call.scalar<T>(2, T(1));
        for (Index first = 0, size = y.size(); first < size; first += launch_size_) {
            const Index end = std::min(size, first + launch_size_);
            call.launch(kernel_, linear_grid(divide_up(end - first, group_size_), group_size_),
                        {bind_memory(x.memory()), bind_value(x.offset()), bind_memory(y.memory()),
                         bind_value(y.offset()), bind_value(axes_), bind_value(first),
                         bind_value(end), bind_value(std::real(alpha)),
                         bind_value(std::imag(alpha)), bind_memory((stays ? given : x).memory()),
                         bind_value(stays ? given.offset() : Index{-1})});
        }
    }

private:
    AxpyAxes axes_;
    std::uint32_t group_size_;
    Index launch_size_;
    KernelHandle kernel_;
};

} // namespace

std::unique_ptr<Plan> plan_axpy(const Request& request) {
    return visit_inexact(request.dtype(), [&]<class T>(T) -> std::unique_ptr<Plan> {
        return std::make_unique<AxpyPlan<T>>(request);
    });
}

} // namespace quern::tiled
