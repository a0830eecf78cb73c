// nbody.field and nbody.jerks. Without softening, a body does not act at its own point. Providers
// may assume what they may for nbody.accelerations, and that a distance times a relative speed, and
// their quotient, stay within the data type's range.
#include "nbody/reference/point_sums.hpp"
#include "nbody/operations/input_checks.hpp"
#include "nbody/operations/operations.hpp"

namespace quern::nbody {
namespace {

std::vector<TensorType> infer_point_sums(const Request& request) {
    const bool moves = request.input_count() == 5;
    const Index points = checked_rows(request.input(0), "points");
    const Index bodies = checked_rows(request.input(moves ? 2 : 1), "positions");
    check_one_each(bodies, request.input(moves ? 4 : 2), "masses");
    if (moves) {
        check_row_each(points, request.input(1), "points' velocities");
        check_row_each(bodies, request.input(3), "velocities");
    }
    check_gravity_attributes(request);
    return std::vector<TensorType>(moves ? 2 : 1, {request.dtype(), {points, 3}});
}

/// As for nbody.accelerations. A jerk's term has two parts, which are at most 1 and 3 times m·v/r³.
void bound_point_sums(const Request& request, const Call& call, std::size_t output,
                      std::span<double> bounds) {
    for (std::size_t input = 0; input < call.input_count(); ++input) {
        if (holds_finite_numbers(call.input(input))) continue;
        // A provider may multiply by 0 what the reference leaves out, and so give more NaNs.
        std::ranges::fill(bounds, std::numeric_limits<double>::infinity());
        return;
    }
    const auto n = static_cast<double>(call.input(call.input_count() - 1).size());
    const double factor = (16 + 2 * std::sqrt(n)) * request.dtype().epsilon() *
                          std::abs(request.attribute<double>("G"));
    for_each_attractor<double>(
        call, request.attribute<double>("softening"),
        [&](double& sum, const Attractor& body) {
            const double r = body.distance;
            sum += std::abs(body.mass) / r / r * (output == 0 ? 1 : 4 * length(body.velocity) / r);
        },
        [&](Index i, double sum) { std::ranges::fill(bounds.subspan(3 * i, 3), factor * sum); });
}

/// With the inputs of nbody.jerks.
std::vector<Case> moving_point_cases(DType dtype) {
    using enum SampleLayout;
    using Samples = std::vector<Sample>;
    const auto cloud = [&](Index m, Index n, SampleLayout layout = row_major) {
        const Sample points{dtype, {m, 3}, layout};
        const Sample bodies{dtype, {n, 3}, layout};
        return Samples{points, points, bodies, bodies, {dtype, {n}, layout, 0.1, 1}};
    };
    const auto placed = [](Samples samples, const std::vector<double>& coordinates) {
        samples[0].values = samples[2].values = coordinates;
        return samples;
    };
    const auto spread = [](Samples samples, double low, double high) {
        samples[0].low = samples[2].low = low;
        samples[0].high = samples[2].high = high;
        return samples;
    };
    const auto weighed = [](Samples samples, std::vector<double> masses) {
        samples[4].values = std::move(masses);
        return samples;
    };
    const Attribute softening{"softening", 0.05};
    const std::vector<double> twins{0, 0, 0, 1, 2, 3, 0, 0, 0, -1, 0.5, 2};
    const double far = dtype == f32 ? 1e16 : 1e22;
    return {
        {"a few bodies", cloud(21, 13)},
        {"no points", cloud(0, 5)},
        {"no bodies", cloud(5, 0)},
        {"one point", cloud(1, 9001)},
        {"many points", cloud(9001, 5)},
        {"whole tiles", cloud(512, 256)},
        {"odd counts", cloud(131, 1237)},
        {"G and softening", cloud(45, 300), {{"G", 6.5}, softening}},
        {"bodies at the points", placed(cloud(70, 70), twins)},
        {"many bodies at a few points", placed(cloud(3, 700), twins)},
        {"softened bodies at the points", placed(cloud(70, 300), twins), {softening}},
        {"massless bodies", weighed(cloud(30, 90), {0, 1, 0})},
        {"one body far away", placed(cloud(2, 3), {0, 0, 0, 1, 0, 0, 0, 1e9, 0})},
        {"far from the origin", spread(cloud(40, 200), 1000, 1001)},
        {"metres and kilograms",
         weighed(spread(cloud(40, 300), -far, far), {2e30, 7e29, 9e30}),
         {{"G", 6.674e-11}}},
        {"column-major", cloud(77, 300, column_major)},
        {"padded rows", cloud(77, 50, padded)},
        {"scattered", cloud(7, 600, scattered)},
    };
}

std::vector<Case> resting_point_cases(DType dtype) {
    auto cases = moving_point_cases(dtype);
    for (auto& each : cases) each.inputs = {each.inputs[0], each.inputs[2], each.inputs[4]};
    return cases;
}

Operation point_sum(Operation operation, double flops_of_pair) {
    operation.attributes = {{"G", 1.0}, {"softening", 0.0}};
    operation.dtypes = {f32, f64};
    operation.infer = infer_point_sums;
    operation.reference = reference_point_sums;
    operation.error_bound = bound_point_sums;
    operation.flops = [=](const Request& request) {
        return flops_of_pair * static_cast<double>(request.input(0).extent(0)) *
               static_cast<double>(request.input(request.input_count() - 1).size());
    };
    return operation;
}

} // namespace

Operation field_operation() {
    return point_sum({.name = "nbody.field",
                      .summary = "Gravitational accelerations at points, by direct summation",
                      .inputs = {{"points"}, {"positions"}, {"masses"}},
                      .outputs = {{"accelerations"}},
                      .cases = resting_point_cases},
                     20);
}

Operation jerks_operation() {
    return point_sum(
        {.name = "nbody.jerks",
         .summary = "Gravitational accelerations at moving points, and their derivatives in time",
         .inputs = {{"points"}, {"point_velocities"}, {"positions"}, {"velocities"}, {"masses"}},
         .outputs = {{"accelerations"}, {"jerks"}},
         .cases = moving_point_cases},
        42);
}

} // namespace quern::nbody
