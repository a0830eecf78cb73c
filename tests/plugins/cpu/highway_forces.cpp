#include "plugins/cpu/provider_fixture.hpp"

#include <quern/nbody/close_pairs.hpp>
#include <quern/verify.hpp>

using namespace quern;
using namespace quern::testing;

namespace {

nbody::Bodies random_bodies(const Device& cpu, DType dtype, Index count) {
    return {random_tensor({dtype, {count}}, cpu, 1), random_tensor({dtype, {count, 3}}, cpu, 2),
            random_tensor({dtype, {count, 3}}, cpu, 3)};
}

Tensor jerks_of_some(const nbody::Bodies& bodies, Index first, Index end) {
    return nbody::jerks(bodies.positions.slice(0, first, end),
                        bodies.velocities.slice(0, first, end), bodies, {}, {.provider = "highway"})
        .jerks;
}

nbody::ClosePairs pairs_at_rest(const Tensor& places, double reach, Index most,
                                const Control& control = {}) {
    const auto reaches = full({places.shape()[0]}, reach, places.dtype(), places.device());
    return nbody::close_pairs(places, places, reaches, reaches, most,
                              {.control = control, .provider = "highway"});
}

} // namespace

TEST_CASE("a point's jerk has the same bits with any other points and any number of threads") {
    SKIP_UNLESS_BUILT("highway");
    const auto dtype = GENERATE(f32, f64);
    const Index count = GENERATE(40, 1070, 4200);
    const auto all = jerks_of_some(random_bodies(cpu_with("highway", 1), dtype, count), 0, count);
    const auto bodies = random_bodies(cpu_with("highway", 3), dtype, count);
    for (const auto& [first, end] : {std::array<Index, 2>{7, 8}, {3, 30}, {count / 2 + 1, count}})
        CHECK(have_same_bits(jerks_of_some(bodies, first, end), all.slice(0, first, end)));
}

TEST_CASE("sums over mostly massless bodies agree with the reference") {
    SKIP_UNLESS_BUILT("highway");
    const auto cpu = cpu_with("highway", 2);
    const auto dtype = GENERATE(f32, f64);
    const nbody::Gravity gravity{.G = 3, .softening = GENERATE(0.0, 1e-4)};
    const CallOptions checked{.provider = "highway", .cross_check = true};
    const auto positions = random_tensor({dtype, {700, 3}, SampleLayout::scattered}, cpu);
    for (const auto& pattern :
         {std::vector<double>{0}, {0, 2, 0, 0}, {0, 0, 0, 0, 1e-9, 0, -5, 0}}) {
        const auto masses = random_tensor({.dtype = dtype, .shape = {700}, .values = pattern}, cpu);
        CHECK_NOTHROW(nbody::accelerations(positions, masses, gravity, checked));
        CHECK_NOTHROW(nbody::potentials(positions, masses, gravity, checked));
    }
}

TEST_CASE("a million test particles round one mass take no sum over all pairs") {
    SKIP_UNLESS_BUILT("highway");
    const auto cpu = cpu_with("highway", 2);
    const auto positions = random_tensor({f64, {1'000'000, 3}}, cpu);
    const auto masses = zeros({1'000'000}, f64, cpu).contiguous();
    masses.data<double>()[9] = 2;
    const CallOptions options{.provider = "highway"};
    CHECK(have_same_bits(
        nbody::accelerations(positions, masses, {}, options),
        nbody::field(positions, positions.slice(0, 9, 10), masses.slice(0, 9, 10), {}, options)));
}

TEST_CASE("close pairs are the same on any number of threads, also the first of too many") {
    SKIP_UNLESS_BUILT("highway");
    const Index most = GENERATE(100, 1'000'000);
    const auto find = [&](int threads) {
        return pairs_at_rest(random_tensor({f32, {30'000, 3}}, cpu_with("highway", threads)), 0.02,
                             most);
    };
    const auto serial = find(1);
    const auto shared = find(5);
    CHECK(serial.count() >= 100);
    CHECK(have_same_bits(serial.pairs, shared.pairs));
    CHECK(have_same_bits(serial.distances, shared.distances));
}

TEST_CASE("the first of 45 billion close pairs are found without the rest, and a search can stop") {
    SKIP_UNLESS_BUILT("highway");
    const auto cpu = cpu_with("highway", 2);
    const auto places = random_tensor({f64, {300'000, 3}}, cpu) * GENERATE(0.0, 1.0);
    CHECK(pairs_at_rest(places, 5, 3).pairs.to_vector<Index>() ==
          std::vector<Index>{0, 1, 0, 2, 0, 3});
    EarlyStop stop;
    CHECK_THROWS_AS(pairs_at_rest(places, 5, 3, stop.control()), Cancelled);
}

TEST_CASE("bodies at every power of two make no tree too deep for the stack") {
    SKIP_UNLESS_BUILT("highway");
    const auto cpu = cpu_with("highway", 2);
    std::vector<double> coordinates;
    coordinates.reserve(3000);
    for (int k = 0; k < 3 * 1000; ++k) coordinates.push_back(std::ldexp(1.0, k / 3 - 500));
    const auto places = Tensor::from(coordinates, {1000, 3}, cpu);
    const auto reaches = full({1000}, 0x1p-490, f64, cpu);
    CHECK_NOTHROW(nbody::close_pairs(places, places, reaches, reaches, 1000,
                                     {.provider = "highway", .cross_check = true}));
}

TEST_CASE("the check of close pairs refuses a list that lacks one, or has a wrong distance") {
    SKIP_UNLESS_BUILT("highway");
    const auto cpu = cpu_with("highway", 1);
    const auto places = random_tensor({f64, {100, 3}}, cpu);
    const auto reaches = full({100}, 0.2, f64, cpu);
    const auto found = pairs_at_rest(places, 0.2, 1000);
    const auto verify = [&](Index first, Index end, double stretch) {
        const std::array<Value, 4> inputs{places, places, reaches, reaches};
        const std::array outputs{found.pairs.slice(0, first, end),
                                 found.distances.slice(0, first, end) * stretch,
                                 found.fractions.slice(0, first, end)};
        verify_outputs("nbody.close_pairs", inputs, outputs);
    };
    CHECK_NOTHROW(verify(0, found.count(), 1));
    CHECK_THROWS_WITH(verify(1, found.count(), 1), Catch::Contains("are missing"));
    CHECK_THROWS_WITH(verify(0, found.count() - 1, 1), Catch::Contains("are missing"));
    CHECK_THROWS_WITH(verify(0, found.count(), 1 + 1e-12), Catch::Contains("come within"));
}
