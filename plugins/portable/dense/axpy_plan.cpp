#include "dense/kernels/axpy.hpp"
#include "portable/dense/plans.hpp"
#include "portable/dense/scalar_argument.hpp"

#include <quern/dense/axpy_layout.hpp>

namespace quern::portable {
namespace {

template <class T, class Kernel>
std::unique_ptr<Plan> plan_with(const Request& request, const Kernel& axpy,
                                const dense::AxpyLayout& layout) {
    axpy.compile(request.context());
    return make_plan([axpy, layout](const Call& call) {
        const ScalarArgument<T> alpha(call, 2, 1);
        axpy.over(element_count(layout.shape))
            .on(call)(kernel::view(call.input(0), layout.shape, layout.x_strides),
                      kernel::view(call.output(0), layout.shape, layout.y_strides), alpha.number,
                      alpha.on_device);
    });
}

} // namespace

std::unique_ptr<Plan> plan_axpy(const Request& request, KernelShelf& shelf) {
    auto layout = dense::axpy_layout(request);
    const auto rank = static_cast<int>(layout.shape.size());
    const auto dtype = request.dtype();
    return visit_inexact(dtype, [&]<class T>(T) {
        using namespace dense::kernels;
        if (layout.x_strides == Shape{1} && layout.y_strides == Shape{1})
            return plan_with<T>(request, shelf.get(message("{} axpy", dtype), flat_axpy<T>),
                                layout);
        while (layout.shape.size() < QUERN_MAX_RANK) layout.add_axis(1, 0, 0);
        const auto strided =
            shelf.get(message("{} axpy {}", dtype, rank), [&] { return strided_axpy<T>(rank); });
        return plan_with<T>(request, strided, layout);
    });
}

} // namespace quern::portable
