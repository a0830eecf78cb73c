#pragma once

#include "nbody/vectors.hpp"

#include <quern/provider.hpp>

namespace quern::nbody {

/// The elements of an operand in f32 or f64, in row-major order.
inline std::vector<double> host_numbers(Operand operand) {
    std::vector<double> numbers(static_cast<std::size_t>(operand.size()));
    visit_real(operand.dtype(), [&]<class T>(T) {
        for (Index i = 0; i < std::ssize(numbers); ++i) numbers[i] = operand.at<T>(i);
    });
    return numbers;
}

/// The rows of one that is n x 3.
inline std::vector<Vector> host_vectors(Operand operand) {
    const auto numbers = host_numbers(operand);
    std::vector<Vector> rows(numbers.size() / 3);
    for (std::size_t i = 0; i < numbers.size(); ++i) rows[i / 3][i % 3] = numbers[i];
    return rows;
}

inline bool holds_finite_numbers(Operand operand) {
    return std::ranges::all_of(host_numbers(operand), [](double x) { return std::isfinite(x); });
}

inline void store_number(Operand operand, Index position, double value) {
    visit_real(operand.dtype(),
               [&]<class T>(T) { operand.at<T>(position) = static_cast<T>(value); });
}

/// Calls `body(0)` to `body(count - 1)` on the pool, and reports progress. Each costs about `cost`
/// pairs.
template <class Body>
void for_each_of(const Call& call, Index count, Index cost, const Body& body) {
    const Index piece = std::max<Index>((1 << 16) / (cost + 1), 1);
    call.host().parallel_for(divide_up(count, piece), [&](Index k) {
        call.report(static_cast<double>(k * piece) / static_cast<double>(count));
        for (Index i = k * piece; i < std::min(count, (k + 1) * piece); ++i) body(i);
    });
}

} // namespace quern::nbody
