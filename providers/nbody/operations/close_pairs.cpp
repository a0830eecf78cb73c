// nbody.close_pairs, as <quern/nbody/close_pairs.hpp> defines it. Providers may assume that the
// squares of a close pair's distances stay within the data type's range.
#include "nbody/reference/close_pairs.hpp"
#include "nbody/operations/input_checks.hpp"
#include "nbody/operations/operations.hpp"

#include <quern/nbody/close_pairs.hpp>

#include <numbers>

namespace quern::nbody {
namespace {

std::vector<TensorType> infer_close_pairs(const Request& request) {
    const Index count = checked_rows(request.input(0), "positions before");
    check_row_each(count, request.input(1), "positions after");
    check_one_each(count, request.input(2), "reaches");
    check_one_each(count, request.input(3), "masses");
    if (constexpr Index limit = 1 << 30; count > limit)
        throw InvalidArgument("there may be at most {} bodies, not {}", limit, count);
    if (const auto most = request.attribute<Index>("most"); most < 0)
        throw InvalidArgument("`most` must be at least 0, not {}", most);
    const TensorType each{request.dtype(), {open_extent}};
    return {{i64, {open_extent, 2}}, each, each};
}

/// How far rounding may move a distance along the path.
double path_tolerance(const RelativePath& path, DType dtype) {
    const double underflow = dtype == f32 ? 1e-18 : 1e-153;
    return 16 * dtype.epsilon() * (length(path.start) + length(path.end)) + underflow;
}

using PairOfBodies = std::array<Index, 2>;

std::vector<PairOfBodies> verified_pairs(const Call& call, const StraightPaths& paths) {
    const auto distances = host_numbers(call.output(1));
    const auto fractions = host_numbers(call.output(2));
    const Index count = call.output(0).extent(0);
    if (std::ssize(distances) != count || std::ssize(fractions) != count)
        throw CheckFailed("{} pairs have {} distances and {} fractions", count, distances.size(),
                          fractions.size());
    std::vector<PairOfBodies> pairs;
    for (Index k = 0; k < count; ++k) {
        const Index i = call.output(0).at<Index>(2 * k);
        const Index j = call.output(0).at<Index>(2 * k + 1);
        if (i < 0 || i >= j || j >= paths.count() || !paths.can_meet(i, j))
            throw CheckFailed("{} and {} cannot be a pair", i, j);
        if (k > 0 && pairs.back() >= PairOfBodies{i, j})
            throw CheckFailed("the pair of {} and {} is out of order", i, j);
        pairs.push_back({i, j});

        const auto path = paths.between(i, j);
        const double least = path.distance_at(path.nearest_fraction());
        const double tolerance = path_tolerance(path, call.output(1).dtype());
        if (!(least <= path.reach + tolerance))
            throw CheckFailed("{} and {} stay {} apart, and reach {}", i, j, least, path.reach);
        if (!(std::abs(distances[k] - least) <= tolerance))
            throw CheckFailed("{} and {} come within {}, not {}", i, j, least, distances[k]);
        if (!(fractions[k] >= 0 && fractions[k] <= 1 &&
              path.distance_at(fractions[k]) <= least + tolerance))
            throw CheckFailed("{} and {} are nearest at {} of the way, not {}", i, j,
                              path.nearest_fraction(), fractions[k]);
    }
    return pairs;
}

/// A pair within rounding of the edge may be listed or not.
void verify_close_pairs(const Request& request, const Call& call) {
    const StraightPaths paths(call);
    const auto pairs = verified_pairs(call, paths);
    const auto most = request.attribute<Index>("most");
    if (std::ssize(pairs) > most)
        throw CheckFailed("there are {} pairs, and `most` is {}", pairs.size(), most);
    if (most == 0) return;
    const auto end = std::ssize(pairs) == most ? pairs.back() : PairOfBodies{paths.count() - 1, 0};
    const auto dtype = request.dtype();
    for_each_of(call, end[0] + 1, paths.count(), [&](Index i) {
        for (Index j = i + 1; j < (i == end[0] ? end[1] : paths.count()); ++j) {
            if (!paths.can_meet(i, j)) continue;
            const auto path = paths.between(i, j);
            const double least = path.distance_at(path.nearest_fraction());
            if (least < path.reach && least < path.reach - path_tolerance(path, dtype) &&
                !std::ranges::binary_search(pairs, PairOfBodies{i, j}))
                throw CheckFailed("{} and {} are missing: they come within {}, and reach {}", i, j,
                                  least, path.reach);
        }
    });
}

/// Bodies on short paths in a cube. `change(i, before, after)` may move each.
template <class Change>
std::vector<Sample> short_paths(DType dtype, Index count, double reach, const Change& change) {
    std::vector<Sample> samples{{dtype, {count, 3}},
                                {dtype, {count, 3}},
                                {dtype, {count}, SampleLayout::row_major, 0, reach},
                                {dtype, {count}, SampleLayout::row_major, 0.1, 1}};
    for (Index i = 0; i < count; ++i) {
        Vector before;
        Vector after;
        for (Index axis = 0; axis < 3; ++axis) {
            const auto number = static_cast<double>(3 * i + axis);
            before[axis] = std::fmod(number * number * std::numbers::phi, 1.0);
            after[axis] = before[axis] + reach * std::sin(number * number);
        }
        change(i, before, after);
        samples[0].values.insert(samples[0].values.end(), before.begin(), before.end());
        samples[1].values.insert(samples[1].values.end(), after.begin(), after.end());
    }
    return samples;
}

std::vector<Case> close_pair_cases(DType dtype) {
    using enum SampleLayout;
    using Samples = std::vector<Sample>;
    const auto swarm = [&](Index n, double reach, SampleLayout layout = row_major) {
        const Sample places{dtype, {n, 3}, layout};
        return Samples{places, places, {dtype, {n}, layout, 0, reach}, {dtype, {n}, layout}};
    };
    const auto moved = [&](const std::function<void(Index, Vector&, Vector&)>& change) {
        return short_paths(dtype, 400, 0.03, change);
    };
    const auto with = [](Samples samples, std::size_t input, std::vector<double> values) {
        samples[input].values = std::move(values);
        return samples;
    };
    const auto slow = moved([](Index, Vector&, Vector&) {});
    const auto heap = with(with(swarm(300, 0.1), 0, {1, 2, 3}), 1, {1, 2, 3});
    std::vector<double> suns(333, 0.004);
    suns[100] = 0.4;
    constexpr double nan = std::numeric_limits<double>::quiet_NaN();
    return {
        {"a few bodies", swarm(41, 0.02)},
        {"no bodies", swarm(0, 1)},
        {"one body", swarm(1, 1)},
        {"two bodies", with(swarm(2, 1), 2, {2})},
        {"none close", swarm(50, 1e-6)},
        {"short paths", slow},
        {"at rest", with(slow, 1, slow[0].values)},
        {"a common drift", moved([](Index, Vector&, Vector& after) { after[1] += 50; })},
        {"a few fast bodies",
         moved([](Index i, Vector&, Vector& after) { after[i % 3] += i % 29 == 0 ? 3 : 0; })},
        {"one body far away", moved([](Index i, Vector& before, Vector& after) {
             if (i == 5) before[0] = after[0] = 1e30;
         })},
        {"suns among dust", with(slow, 2, suns)},
        {"massless bodies", with(with(slow, 2, suns), 3, {0, 0, 1, 0, 0, 0, 0})},
        {"all massless", with(slow, 3, {0})},
        {"reaches that are left out", with(slow, 2, {0.05, -1, 0.03, nan, 0})},
        {"bodies at one point", heap},
        {"the first of many", heap, {{"most", Index{700}}}},
        {"the first of a crowd", swarm(900, 0.5), {{"most", Index{2500}}}},
        {"the first of none", heap, {{"most", Index{0}}}},
        {"column-major", swarm(77, 0.1, column_major)},
        {"padded rows", swarm(77, 0.1, padded)},
        {"scattered", swarm(77, 0.1, scattered)},
    };
}

} // namespace

Operation close_pairs_operation() {
    return {.name = "nbody.close_pairs",
            .summary = "The pairs of bodies whose straight paths come within reach of each other",
            .inputs = {{"before"}, {"after"}, {"reaches"}, {"masses"}},
            .outputs = {{"pairs"}, {"distances"}, {"fractions"}},
            .attributes = {{"most", default_most_pairs}},
            .dtypes = {f32, f64},
            .infer = infer_close_pairs,
            .reference = reference_close_pairs,
            .cases = close_pair_cases,
            .verify = verify_close_pairs,
            // Those of the reference, which decide what a check can afford.
            .flops = [](const Request& request) {
                return 20 * std::pow(static_cast<double>(request.input(2).size()), 2);
            }};
}

} // namespace quern::nbody
