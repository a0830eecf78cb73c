#include "dense/operations/operations.hpp"
#include "dense/reference/reference.hpp"

namespace quern::dense {
namespace {

std::vector<TensorType> infer_axpy(const Request& request) {
    const Shape x = request.input(0).shape();
    const Shape y = request.input(1).shape();
    if (x != y) throw InvalidArgument("x is {}, but y is {}", x, y);
    if (request.input(2).dtype().is_complex() && !request.dtype().is_complex())
        throw InvalidArgument("alpha is complex, but x and y are real");
    return {{request.dtype(), y}};
}

void bound_axpy(const Request& request, const Call& call, std::size_t /*output*/,
                std::span<double> bounds) {
    visit_inexact(request.dtype(), [&]<class T>(T) {
        const double alpha = std::abs(call.scalar<T>(2, T(1)));
        for (Index i = 0; auto& bound : bounds) {
            bound = 4 * request.dtype().epsilon() *
                    (alpha * std::abs(call.input(0).at<T>(i)) + std::abs(call.input(1).at<T>(i)));
            ++i;
        }
    });
}

std::vector<Case> axpy_cases(DType dtype) {
    using enum SampleLayout;
    const auto alpha = Sample::scalar(-0.75);
    return {
        {"vector", {{dtype, {37}}, {dtype, {37}}, alpha}},
        {"no alpha", {{dtype, {5, 3}}, {dtype, {5, 3}}}},
        {"alpha on the device", {{dtype, {9}}, {dtype, {9}}, {dtype, {}}}},
        {"empty", {{dtype, {0, 3}}, {dtype, {0, 3}}, alpha}},
        {"scalars", {{dtype, {}}, {dtype, {}}, alpha}},
        {"at an offset", {{dtype, {301}, padded}, {dtype, {301}, padded}, alpha}},
        {"unlike layouts", {{dtype, {7, 5}, column_major}, {dtype, {7, 5}, scattered}, alpha}},
        {"long", {{dtype, {100'003, 3}}, {dtype, {100'003, 3}}, alpha}},
    };
}

} // namespace

Operation axpy_operation() {
    return {.name = "dense.axpy",
            .summary = "y + alpha*x",
            .inputs = {{"x"}, {"y"}, {"alpha", Role::scalar, true}},
            .outputs = {{"sum", 1}},
            .dtypes = {f32, f64, c64, c128},
            .infer = infer_axpy,
            .reference = reference_axpy,
            .cases = axpy_cases,
            .error_bound = bound_axpy,
            .flops = [](const Request& request) {
                return 2 * static_cast<double>(request.input(0).size());
            }};
}

} // namespace quern::dense
