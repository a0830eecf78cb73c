#include "nbody/reference/reference.hpp"

namespace quern::nbody {
namespace {

using Vector = std::array<double, 3>;

template <class T> void sum_accelerations(const Call& call, double g, double softening) {
    Vector sum{};
    for_each_pair(
        call, softening,
        [&](double mass, const Vector& d, double r) {
            for (Index axis = 0; axis < 3; ++axis) sum[axis] += mass / r / r * (d[axis] / r);
        },
        [&](Index i) {
            for (Index axis = 0; axis < 3; ++axis)
                call.output(0).at<T>(3 * i + axis) = static_cast<T>(g * sum[axis]);
            sum = {};
        });
}

template <class T> void sum_potentials(const Call& call, double g, double softening) {
    double sum = 0;
    for_each_pair(
        call, softening, [&](double mass, const Vector&, double r) { sum -= mass / r; },
        [&](Index i) { call.output(0).at<T>(i) = static_cast<T>(g * std::exchange(sum, 0)); });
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
