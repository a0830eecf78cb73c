// What the tests of the tiled and the portable direct sums share.
#pragma once

#include <quern/quern.hpp>
#include <quern/run_case.hpp>

#include <catch2/catch.hpp>
#include <random>

namespace quern::testing {

/// Plans that are told that their device is a GPU with one compute unit, groups of 8 and grids of
/// 160. A few hundred bodies then take the paths that a million take on a real one.
class SmallGpu final : public AlgorithmProvider {
public:
    using Planner = std::unique_ptr<Plan> (*)(const Request&);

    explicit SmallGpu(Planner planner) : planner_(planner) {}
    static EmbeddedPlugin plugin(Planner planner) {
        return {"small-gpu", [=](Plugin& own) { own.add<SmallGpu>(planner); }};
    }

    std::string_view name() const override { return "small-gpu"; }
    int priority() const override { return priority::hand_tuned; }
    std::vector<std::string> backends() const override { return {}; }
    std::vector<Offer> operations() const override {
        return {{"nbody.accelerations", {f32, f64}},
                {"nbody.potentials", {f32, f64}},
                {"nbody.jerks", {f32, f64}},
                {"dense.axpy", {f32, c64}}};
    }

    std::unique_ptr<Plan> prepare(const Request& request) const override {
        auto device = *request.raw().device;
        device.kind = QUERN_DEVICE_GPU;
        device.compute_units = 1;
        device.limits.max_group_size = 8;
        device.limits.max_groups[0] = 160;
        auto raw = request.raw();
        raw.device = &device;
        return planner_(Request(raw));
    }

private:
    Planner planner_;
};

/// Every tenth body lies on an earlier one.
inline Case cloud_with_twins(DType dtype, Index count, double size = 1,
                             Attributes attributes = {}) {
    std::mt19937 random(count);
    std::vector<double> positions(static_cast<std::size_t>(3 * count));
    for (auto& x : positions) x = std::uniform_real_distribution(-size, size)(random);
    for (std::size_t i = 10; i < positions.size() / 3; i += 10)
        std::copy_n(&positions[3 * (random() % i)], 3, &positions[3 * i]);
    return {message("{} bodies in {}", count, dtype),
            {{.dtype = dtype,
              .shape = {count, 3},
              .layout = SampleLayout::scattered,
              .values = positions},
             {dtype, {count}, SampleLayout::padded, 0, size * size}},
            std::move(attributes)};
}

/// One body's distance cubed is beyond f32, though a mass over it is not.
inline Case cloud_and_outlier(Index count) {
    auto bodies = cloud_with_twins(f32, count, 1, {{"softening", 0.1}});
    bodies.inputs[1].values = {1e14};
    bodies.inputs[0].values[count / 2 * 3 + 1] = 1e16;
    return bodies;
}

inline void check_sums(const Device& device, const std::string& operation,
                       const std::string& provider, const Case& bodies) {
    INFO(operation << " of " << bodies.name);
    CHECK_NOTHROW(run_case(device, operation, provider, bodies, 1));
}

inline void check_mutual_sums(const Device& device) {
    const Attribute softening{"softening", 0.1};
    for (const Index count : {64, 131, 256, 421}) {
        check_sums(device, "nbody.accelerations", "small-gpu", cloud_with_twins(f32, count));
        check_sums(device, "nbody.accelerations", "small-gpu", cloud_with_twins(f32, count, 1e16));
        check_sums(device, "nbody.accelerations", "small-gpu",
                   cloud_with_twins(f32, count, 1e-15, {{"softening", 1e-15}}));
        check_sums(device, "nbody.accelerations", "small-gpu",
                   cloud_with_twins(f32, count, 1, {softening}));
        check_sums(device, "nbody.accelerations", "small-gpu", cloud_and_outlier(count));
        if (!device.info().supports(f64)) continue;
        check_sums(device, "nbody.potentials", "small-gpu", cloud_with_twins(f64, count));
        check_sums(device, "nbody.potentials", "small-gpu",
                   cloud_with_twins(f64, count, 1, {softening, {"G", 2.5}}));
    }
}

/// Few enough bodies for Oclgrind.
inline void check_each_kind_of_sum(const Device& device) {
    check_sums(device, "nbody.accelerations", "small-gpu", cloud_with_twins(f32, 37));
    check_sums(device, "nbody.accelerations", "small-gpu", cloud_with_twins(f32, 331));
    check_sums(device, "nbody.accelerations", "small-gpu", cloud_with_twins(f64, 75));
    check_sums(device, "nbody.potentials", "small-gpu", cloud_with_twins(f32, 139));
}

/// It reports its progress, can be stopped, and repeats bit for bit.
inline void check_long_sum(const Device& device, const std::string& provider) {
    const auto count = static_cast<Index>(14'000 * std::sqrt(device.info().compute_units));
    const auto bodies = nbody::plummer(count, 1, device).copy_to(device, f32);
    const auto sum = [&](const Control& control) {
        return nbody::accelerations(bodies.positions, bodies.masses, {},
                                    {.control = control, .provider = provider});
    };

    std::vector<double> reports;
    const auto first = sum({.progress = [&](double done) { reports.push_back(done); }});
    CHECK(std::ranges::is_sorted(reports));
    CHECK(std::ranges::any_of(reports, [](double done) { return done > 0 && done < 1; }));

    std::stop_source stop;
    CHECK_THROWS_AS(sum({stop.get_token(), [&](double) { stop.request_stop(); }}), Cancelled);
    CHECK((sum({}).to_vector<float>() == first.to_vector<float>()));
}

} // namespace quern::testing
