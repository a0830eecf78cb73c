#include "dense/reference/reference.hpp"

namespace quern::dense {

std::unique_ptr<Plan> reference_axpy(const Request& request) {
    return visit_inexact(request.dtype(), [&]<class T>(T) {
        return make_plan([](const Call& call) {
            const auto x = call.input(0);
            const auto y = call.output(0);
            const T alpha = call.scalar<T>(2, T(1));
            for (Index i = 0; i < x.size(); ++i) y.at<T>(i) += alpha * x.at<T>(i);
        });
    });
}

} // namespace quern::dense
