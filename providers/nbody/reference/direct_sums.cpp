#include "nbody/reference/direct_sums.hpp"

namespace quern::nbody {
namespace {

template <class T> void sum_accelerations(const Call& call, double g, double softening) {
    for_each_pair<Vector>(
        call, softening,
        [](Vector& sum, double mass, const Vector& d, double r) {
            for (Index axis = 0; axis < 3; ++axis) sum[axis] += mass / r / r * (d[axis] / r);
        },
        [&](Index i, const Vector& sum) {
            for (Index axis = 0; axis < 3; ++axis)
                call.output(0).at<T>(3 * i + axis) = static_cast<T>(g * sum[axis]);
        });
}

template <class T> void sum_potentials(const Call& call, double g, double softening) {
    for_each_pair<double>(
        call, softening, [](double& sum, double mass, const Vector&, double r) { sum -= mass / r; },
        [&](Index i, double sum) { call.output(0).at<T>(i) = static_cast<T>(g * sum); });
}

std::unique_ptr<Plan> plan_sum(const Request& request, void (*sum)(const Call&, double, double)) {
    const auto g = request.attribute<double>("G");
    const auto softening = request.attribute<double>("softening");
    return make_plan([=](const Call& call) { sum(call, g, softening); });
}

} // namespace

std::unique_ptr<Plan> reference_accelerations(const Request& request) {
    return visit_real(request.dtype(),
                      [&]<class T>(T) { return plan_sum(request, sum_accelerations<T>); });
}

std::unique_ptr<Plan> reference_potentials(const Request& request) {
    return visit_real(request.dtype(),
                      [&]<class T>(T) { return plan_sum(request, sum_potentials<T>); });
}

} // namespace quern::nbody
