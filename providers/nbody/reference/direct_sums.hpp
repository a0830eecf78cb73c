#pragma once

#include <quern/nbody/bodies.hpp>
#include <quern/provider.hpp>

namespace quern::nbody {

std::unique_ptr<Plan> reference_accelerations(const Request& request);
std::unique_ptr<Plan> reference_potentials(const Request& request);

/// For each body i, calls `act(sum, mass of j, separation, softened distance)` for each body j that
/// acts on it, and then `finish(i, sum)`. Each has a Sum of its own, on one of the pool's threads.
template <class Sum, class Act, class Finish>
void for_each_pair(const Call& call, double softening, const Act& act, const Finish& finish) {
    const auto n = call.input(1).size();
    std::vector<std::array<double, 3>> x(static_cast<std::size_t>(n));
    std::vector<double> mass(x.size());
    visit_real(call.input(0).dtype(), [&]<class T>(T) {
        for (Index i = 0; i < n; ++i) {
            for (Index axis = 0; axis < 3; ++axis) x[i][axis] = call.input(0).at<T>(3 * i + axis);
            mass[i] = call.input(1).at<T>(i);
        }
    });
    const auto sum_body = [&](Index i) {
        Sum sum{};
        for (Index j = 0; j < n; ++j) {
            const std::array d{x[j][0] - x[i][0], x[j][1] - x[i][1], x[j][2] - x[i][2]};
            const double r2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + softening * softening;
            if (j != i && r2 != 0) act(sum, mass[j], d, std::sqrt(r2));
        }
        finish(i, sum);
    };
    const Index batch = Index{16} * call.host().thread_count();
    for (Index first = 0; first < n; first += batch) {
        call.report(static_cast<double>(first) / static_cast<double>(n));
        call.host().parallel_for(std::min(batch, n - first), [&](Index k) { sum_body(first + k); });
    }
}

} // namespace quern::nbody
