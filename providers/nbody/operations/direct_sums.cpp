// nbody.accelerations and nbody.potentials. A body does not act on itself, nor, without softening,
// on one at the same point. Providers may assume that a distance squared, and a mass over a
// distance cubed, stay within the data type's range. The distance cubed need not.
#include "nbody/reference/direct_sums.hpp"
#include "nbody/operations/input_checks.hpp"
#include "nbody/operations/operations.hpp"

namespace quern::nbody {
namespace {

Index checked_body_count(const Request& request) {
    const Index count = checked_rows(request.input(0), "positions");
    check_one_each(count, request.input(1), "masses");
    check_gravity_attributes(request);
    return count;
}

/// Each term may be off by 16 epsilon, and the roundings of the sum add up like a random walk.
template <int Power>
void bound_sums(const Request& request, const Call& call, std::size_t /*output*/,
                std::span<double> bounds) {
    if (!holds_finite_numbers(call.input(0)) || !holds_finite_numbers(call.input(1))) {
        // A provider may multiply by 0 what the reference leaves out, and so give more NaNs.
        std::ranges::fill(bounds, std::numeric_limits<double>::infinity());
        return;
    }
    const auto n = static_cast<std::size_t>(call.input(1).size());
    const double factor = (16 + 2 * std::sqrt(static_cast<double>(n))) * request.dtype().epsilon() *
                          std::abs(request.attribute<double>("G"));
    for_each_pair<double>(
        call, request.attribute<double>("softening"),
        [](double& sum, double mass, const auto&, double r) {
            sum += std::abs(mass) / (Power == 1 ? r : r * r);
        },
        [&](Index i, double sum) {
            const auto width = bounds.size() / n;
            std::ranges::fill(bounds.subspan(i * width, width), factor * sum);
        });
}

std::vector<Case> direct_sum_cases(DType dtype) {
    using enum SampleLayout;
    const auto cloud = [&](Index n, SampleLayout layout = row_major) {
        return std::vector<Sample>{{dtype, {n, 3}, layout}, {dtype, {n}, layout, 0.1, 1}};
    };
    const auto listed = [&](const Shape& shape, std::vector<double> values) {
        return Sample{.dtype = dtype, .shape = shape, .values = std::move(values)};
    };
    const Attribute softening{"softening", 0.05};
    const std::vector<Sample> twins{listed({70, 3}, {0, 0, 0, 1, 2, 3, 0, 0, 0, -1, 0.5, 2}),
                                    cloud(70)[1]};
    return {
        {"a few bodies", cloud(21)},
        {"no bodies", cloud(0)},
        {"one body", cloud(1)},
        {"two bodies", cloud(2)},
        {"whole tiles", cloud(512)},
        {"odd count", cloud(1237)},
        {"G and softening", cloud(300), {{"G", 6.5}, softening}},
        {"bodies at one point", twins},
        {"softened bodies at one point", twins, {softening}},
        {"massless bodies", {cloud(90)[0], listed({90}, {0, 1, 0})}},
        {"one body far away", {listed({3, 3}, {0, 0, 0, 1, 0, 0, 0, 1e9, 0}), cloud(3)[1]}},
        {"far from the origin", {{dtype, {200, 3}, row_major, 1000, 1001}, cloud(200)[1]}},
        {"metres and kilograms",
         {{dtype, {100, 3}, row_major, -1e16, 1e16}, {dtype, {100}, row_major, 1e29, 1e31}},
         {{"G", 6.674e-11}}},
        {"column-major", cloud(77, column_major)},
        {"padded rows", cloud(77, padded)},
        {"scattered", cloud(77, scattered)},
        {"several thousand", cloud(4500)},
    };
}

Operation direct_sum(std::string name, std::string summary, std::string output) {
    return {.name = std::move(name),
            .summary = std::move(summary),
            .inputs = {{"positions"}, {"masses"}},
            .outputs = {{std::move(output)}},
            .attributes = {{"G", 1.0}, {"softening", 0.0}},
            .dtypes = {f32, f64},
            .cases = direct_sum_cases,
            .flops = [](const Request& request) {
                return 20 * std::pow(static_cast<double>(request.input(1).size()), 2);
            }};
}

} // namespace

Operation accelerations_operation() {
    auto operation = direct_sum("nbody.accelerations",
                                "Gravitational accelerations by direct summation", "accelerations");
    operation.infer = [](const Request& request) {
        return std::vector<TensorType>{{request.dtype(), {checked_body_count(request), 3}}};
    };
    operation.reference = reference_accelerations;
    operation.error_bound = bound_sums<2>;
    return operation;
}

Operation potentials_operation() {
    auto operation =
        direct_sum("nbody.potentials",
                   "The gravitational potential at each body, by direct summation", "potentials");
    operation.infer = [](const Request& request) {
        return std::vector<TensorType>{{request.dtype(), {checked_body_count(request)}}};
    };
    operation.reference = reference_potentials;
    operation.error_bound = bound_sums<1>;
    return operation;
}

} // namespace quern::nbody
