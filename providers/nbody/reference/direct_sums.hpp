#pragma once

#include "nbody/reference/host_values.hpp"

namespace quern::nbody {

std::unique_ptr<Plan> reference_accelerations(const Request& request);
std::unique_ptr<Plan> reference_potentials(const Request& request);

/// For each body i, calls `act(sum, mass of j, separation, softened distance)` for each body j that
/// acts on it, and then `finish(i, sum)`. Each has a Sum of its own, on one of the pool's threads.
template <class Sum, class Act, class Finish>
void for_each_pair(const Call& call, double softening, const Act& act, const Finish& finish) {
    const auto n = call.input(1).size();
    const auto x = host_vectors(call.input(0));
    const auto mass = host_numbers(call.input(1));
    const auto sum_body = [&](Index i) {
        Sum sum{};
        for (Index j = 0; j < n; ++j) {
            const auto d = x[j] - x[i];
            const double r2 = squared(d) + softening * softening;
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
